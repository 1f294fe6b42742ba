/* musl takes a TZ such as EST5EDT, which names a summer time and gives no dates for it, to mean summer all year. Its
 * reader of time zones calls this in place of getenv, and so gets what glibc makes of such a name. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int lacks_dates(const char *zone) {
  if (strpbrk(zone, ",/") || zone[0] == ':')
    return 0;
  for (; *zone; ++zone)
    if (isdigit(zone[0]) && (isalpha(zone[1]) || zone[1] == '<'))
      return 1;
  return 0;
}

/* The caller holds a lock. */
hidden char *__get_time_zone(const char *variable) {
  enum { kLongestName = 64 };
  static char spelt[2 * kLongestName];
  char *zone = getenv(variable);
  if (!zone || strlen(zone) > kLongestName || !lacks_dates(zone))
    return zone;
  sprintf(spelt, "/usr/share/zoneinfo/%s", zone);
  if (access(spelt, R_OK) != 0)
    sprintf(spelt, "%s,M3.2.0,M11.1.0", zone);
  return spelt;
}
