/* Gives an image a new secret for hashing text. While the image is prepared, every object's address is noted. Those
 * that hold a hash which depends on the secret are listed at the end, and each process hashes them again.
 *
 * The secret only scrambles the hash that the image was prepared with, which is far quicker than reading the text
 * again.
 *
 * A dictionary's entries stay where they are, and only its index is made anew, so its order and the caches in bytecode
 * hold. prepare.py sees to it that no other kind of object keeps such a hash. */
#include "program.h"

#include "pycore_dict.h"
#include "pycore_hashtable.h"
#include "pycore_pyhash.h"
#include "pycore_pylifecycle.h"
#include "pycore_runtime.h"

enum {
  kAlignment = 8,
  kMostAddress = kMarkBytes * CHAR_BIT * kAlignment,
  /* As dictobject.c and setobject.c have them. */
  kPerturbShift = 5,
  kLinearProbes = 9,
};

struct List {
  void **items;
  size_t count, room;
};

static unsigned char *marks; /* A bit for each address at which an object has been made and not freed. */
static struct List texts, firstHashes, bytes, textTables, containers;
static uint32_t secret[2];
static bool hasSecret;

static void add(struct List *list, void *item) {
  if (list->count == list->room) {
    list->room += list->room / 4 + 64;
    if (!(list->items = realloc(list->items, list->room * sizeof item)))
      abort();
  }
  list->items[list->count++] = item;
}

/* Noting objects */

static void setMark(uintptr_t address, bool isObject) {
  if (address >= kMostAddress)
    Py_FatalError("the image is too large");
  const size_t place = address / kAlignment, bit = 1U << place % CHAR_BIT;
  marks[place / CHAR_BIT] = isObject ? marks[place / CHAR_BIT] | bit : marks[place / CHAR_BIT] & ~bit;
}

static bool isMarked(uintptr_t address) {
  return marks[address / kAlignment / CHAR_BIT] >> address / kAlignment % CHAR_BIT & 1;
}

static int noteObject(PyObject *object, PyRefTracerEvent event, void *unused) {
  if ((uintptr_t)object % kAlignment == 0) /* The others are static. */
    setMark((uintptr_t)object, event == PyRefTracer_CREATE);
  return 0;
}

void startNotingObjects(unsigned char zeros[kMarkBytes]) {
  marks = zeros;
  _PyRuntime.ref_tracer.tracer_func = noteObject;
}

/* Hashing again */

static Py_hash_t hashOf(PyObject *key) {
  const Py_hash_t hash = PyObject_Hash(key);
  if (hash == -1)
    Py_FatalError("a key cannot be hashed");
  return hash;
}

/* Empty text hashes to 0 in every process, and -1 stands for an error. */
static Py_hash_t scramble(Py_hash_t first) {
  uint32_t hash = ((uint32_t)first ^ secret[0]) * 0x9E3779B1U;
  hash = ((hash ^ hash >> 15) + secret[1]) * 0x85EBCA6BU;
  hash ^= hash >> 13;
  return first == 0 ? 0 : hash == UINT32_MAX ? -2 : (Py_hash_t)hash;
}

Py_hash_t __real__Py_HashBytes(const void *, Py_ssize_t);
Py_hash_t __wrap__Py_HashBytes(const void *data, Py_ssize_t size) {
  const Py_hash_t first = __real__Py_HashBytes(data, size);
  return hasSecret ? scramble(first) : first;
}

#define ENTER_IN_INDEX(type)                                                                                           \
  {                                                                                                                    \
    type *index = (type *)keys->dk_indices;                                                                            \
    for (size_t perturb = hash; index[slot] != DKIX_EMPTY;)                                                            \
      slot = (slot * 5 + (perturb >>= kPerturbShift) + 1) & mask;                                                      \
    index[slot] = (type)entry;                                                                                         \
  }

static void enterInIndex(PyDictKeysObject *keys, Py_hash_t hash, Py_ssize_t entry) {
  const size_t mask = DK_SIZE(keys) - 1;
  size_t slot = hash & mask;
  switch (keys->dk_log2_index_bytes - keys->dk_log2_size) {
  case 0: ENTER_IN_INDEX(int8_t) break;
  case 1: ENTER_IN_INDEX(int16_t) break;
  default: ENTER_IN_INDEX(int32_t)
  }
}

static void rebuildIndex(PyDictKeysObject *keys) {
  memset(keys->dk_indices, DKIX_EMPTY, (size_t)1 << keys->dk_log2_index_bytes);
  for (Py_ssize_t entry = 0; entry < keys->dk_nentries; ++entry) {
    if (DK_IS_UNICODE(keys) && DK_UNICODE_ENTRIES(keys)[entry].me_key)
      enterInIndex(keys, _PyASCIIObject_CAST(DK_UNICODE_ENTRIES(keys)[entry].me_key)->hash, entry);
    else if (!DK_IS_UNICODE(keys) && DK_ENTRIES(keys)[entry].me_key)
      enterInIndex(keys, DK_ENTRIES(keys)[entry].me_hash, entry);
  }
}

static bool updateHash(Py_hash_t *hash, PyObject *key) {
  const Py_hash_t before = *hash;
  return (*hash = hashOf(key)) != before;
}

static bool rehashDictionary(PyDictKeysObject *keys) {
  bool hasChanged = false;
  for (PyDictKeyEntry *entry = DK_ENTRIES(keys); entry < DK_ENTRIES(keys) + keys->dk_nentries; ++entry)
    hasChanged |= entry->me_key && updateHash(&entry->me_hash, entry->me_key);
  if (hasChanged)
    rebuildIndex(keys);
  return hasChanged;
}

static setentry *freeEntry(PySetObject *set, Py_hash_t hash) {
  const size_t mask = set->mask;
  for (size_t perturb = hash, slot = hash & mask;; slot = (slot * 5 + 1 + (perturb >>= kPerturbShift)) & mask)
    for (size_t probe = 0; probe <= (slot + kLinearProbes <= mask ? kLinearProbes : 0); ++probe)
      if (!set->table[slot + probe].key)
        return &set->table[slot + probe];
}

static bool rehashSet(PySetObject *set) {
  setentry members[set->used + 1];
  size_t count = 0;
  bool hasChanged = false;
  for (setentry *entry = set->table; entry <= set->table + set->mask; ++entry) {
    if (entry->key && entry->hash != -1) { /* That marks what has been removed. */
      hasChanged |= updateHash(&entry->hash, entry->key);
      members[count++] = *entry;
    }
  }
  if (!hasChanged)
    return false;
  memset(set->table, 0, (set->mask + 1) * sizeof *set->table);
  for (size_t member = 0; member < count; ++member)
    *freeEntry(set, members[member].hash) = members[member];
  set->fill = set->used;
  set->hash = -1;
  return true;
}

/* Says whether any key had another hash than it does now. */
static bool rehashContainer(PyObject *container) {
  return PyDict_Check(container) ? rehashDictionary(((PyDictObject *)container)->ma_keys)
                                 : rehashSet((PySetObject *)container);
}

static void rehashTable(_Py_hashtable_t *table) {
  _Py_slist_item_t *all = NULL;
  for (_Py_slist_t *bucket = table->buckets; bucket < table->buckets + table->nbuckets; ++bucket) {
    for (_Py_slist_item_t *item = NULL; (item = bucket->head); all = item) {
      bucket->head = item->next;
      item->next = all;
    }
  }
  for (_Py_slist_item_t *item = NULL; (item = all);) {
    _Py_hashtable_entry_t *entry = (_Py_hashtable_entry_t *)item;
    all = item->next;
    entry->key_hash = table->hash_func(entry->key);
    _Py_slist_t *bucket = &table->buckets[entry->key_hash & (table->nbuckets - 1)];
    item->next = bucket->head;
    bucket->head = item;
  }
}

static void rehashAllText(void) {
  if (_PyOS_URandomNonblock(secret, sizeof secret) < 0)
    Py_FatalError("no random numbers");
  hasSecret = true;
  for (size_t index = 0; index < texts.count; ++index)
    ((PyASCIIObject *)texts.items[index])->hash = scramble((Py_hash_t)firstHashes.items[index]);
  for (size_t index = 0; index < bytes.count; ++index)
    ((PyBytesObject *)bytes.items[index])->ob_shash = -1;
  for (size_t index = 0; index < textTables.count; ++index)
    rebuildIndex(textTables.items[index]);
  rehashTable(_PyRuntime.cached_objects.interned_strings);
  if (_PyRuntime.imports.extensions.hashtable)
    rehashTable(_PyRuntime.imports.extensions.hashtable);
}

void changeHashSecret(void) {
  rehashAllText();
  for (size_t index = 0; index < containers.count; ++index)
    rehashContainer(containers.items[index]);
}

/* Listing objects */

static void listKeys(PyDictKeysObject *keys) {
  if (keys && keys->dk_nentries > 0)
    add(&textTables, keys);
}

static void listText(PyASCIIObject *text) {
  add(&texts, text);
  add(&firstHashes, (void *)text->hash);
}

static void listObject(PyObject *object) {
  if (PyUnicode_Check(object) && _PyASCIIObject_CAST(object)->hash != -1)
    listText(_PyASCIIObject_CAST(object));
  else if (PyBytes_Check(object) && ((PyBytesObject *)object)->ob_shash != -1)
    add(&bytes, object);
  else if (PyDict_Check(object) && DK_IS_UNICODE(((PyDictObject *)object)->ma_keys))
    listKeys(((PyDictObject *)object)->ma_keys);
  else if (PyDict_Check(object) || PyAnySet_Check(object))
    add(&containers, object);
  else if (PyType_Check(object) && PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE))
    listKeys(((PyHeapTypeObject *)object)->ht_cached_keys);
}

static int listStaticText(_Py_hashtable_t *table, const void *key, const void *value, void *unused) {
  listObject((PyObject *)key);
  return 0;
}

/* Tries a change of the secret, and keeps only the containers that it affects. */
static void dropSteadyContainers(void) {
  rehashAllText();
  size_t kept = 0;
  for (size_t index = 0; index < containers.count; ++index)
    if (rehashContainer(containers.items[index]))
      containers.items[kept++] = containers.items[index];
  containers.count = kept;
}

void listHashedObjects(void) {
  _PyRuntime.ref_tracer.tracer_func = NULL;
  for (uintptr_t address = 0; address < kMostAddress; address += kAlignment)
    if (isMarked(address) && Py_REFCNT((PyObject *)address) > 0)
      listObject((PyObject *)address);
  _Py_hashtable_foreach(_PyRuntime.cached_objects.interned_strings, listStaticText, NULL);
  for (int byte = 0; byte <= UCHAR_MAX; ++byte)
    add(&bytes, &_Py_SINGLETON(bytes_characters)[byte].ob);

  /* A key that is or holds a set needs that set to have been done first. One pass is enough if a second finds nothing.
   */
  struct List all = {0};
  for (size_t index = 0; index < containers.count; ++index)
    add(&all, containers.items[index]);
  dropSteadyContainers();
  for (size_t index = 0; index < all.count; ++index)
    if (rehashContainer(all.items[index]))
      Py_FatalError("the image has sets within keys");
  free(all.items);
}
