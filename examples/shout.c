/* A WebAssembly command that copies a file, or standard input, in capitals.
 *
 *   clang --target=wasm32 -O2 -nostdlib -Wl,--no-entry -Iembed/include examples/shout.c -o shout.wasm
 *   vshvm plugin install shout.wasm */
#include <vshvm/guest.h>

int run(void) {
  static char buffer[4096];
  const int length = guest_argument(1, buffer, sizeof buffer);
  const int input = length < 0 ? 0 : length < (int)sizeof buffer ? guest_open(buffer, GUEST_READ) : -1;
  if (input < 0) {
    static const char message[] = "shout: cannot open the file\n";
    guest_write(2, message, sizeof message - 1);
    return 1;
  }
  int size = 0;
  while ((size = guest_read(input, buffer, sizeof buffer)) > 0) {
    for (int index = 0; index < size; ++index)
      buffer[index] -= buffer[index] >= 'a' && buffer[index] <= 'z' ? 'a' - 'A' : 0;
    guest_write(1, buffer, size);
  }
  return size < 0;
}
