// What imports.h declares, as a library for Emscripten's linker. src/wasm.ts supplies Module.host.
/* global mergeInto, LibraryManager, Module */
mergeInto(LibraryManager.library, {
  hostDateNow: function () {
    return Date.now();
  },
  hostHasStackRoom: function () {
    return Module.host.hasStackRoom();
  },
  hostCallback: function (address, size) {
    return Module.host.callback(address, size);
  },
  // The linker wants a definition of each import. Asyncify replaces these four.
  start_unwind: function () {},
  stop_unwind: function () {},
  start_rewind: function () {},
  stop_rewind: function () {},
});
