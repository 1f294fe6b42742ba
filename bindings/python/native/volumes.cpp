#include "bindings/python/native/options.h"

namespace vshvm::python {

void bindVolumes(nb::module_ &module) {
  using Self = Held<Volume>;
  nb::class_<Self>(module, "Volume")
      .def("__init__",
           [](Self *self, nb::handle options) {
             new (self)
                 Self(withoutGil([request = readAs<VolumeRequest>(options, "Volume()")] { return request.open(); }));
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
