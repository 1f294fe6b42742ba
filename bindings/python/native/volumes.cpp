#include "bindings/python/native/conversions.h"

#include <vshvm/volume.h>

namespace vshvm::python {

void bindVolumes(nb::module_ &module) {
  using Self = Held<Volume>;
  nb::class_<Self>(module, "Volume")
      .def("__init__",
           [](Self *self, const std::string &path, std::string_view container, std::string_view warm,
              uint64_t cacheBytes, uint64_t callBytes, bool creates) {
             const VolumeOptions options{parseVolumeWarming(warm), cacheBytes, callBytes, creates};
             new (self) Self(withoutGil([&] { return Volume(path, container, options); }));
           })
      .def("container",
           [](Self &self, std::string_view name) { return Self(withoutGil([&] { return self->container(name); })); })
      .def("containers",
           [](Self &self) {
             nb::list all;
             for (const ContainerInfo &each : withoutGil([&] { return self->containers(); }))
               all.append(nb::make_tuple(textOf(each.name), each.files, each.bytes));
             return all;
           })
      .def("destroy", released(&Volume::destroy))
      .def("check", released(&Volume::check));
}

} // namespace vshvm::python
