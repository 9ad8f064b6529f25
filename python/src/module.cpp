// SPDX-License-Identifier: Apache-2.0
// Errors, and what every algorithm has.
#include "bindings.hpp"

namespace binding {
namespace {

PyObject* pythonTypeOf(const cv::Exception& error, PyObject* deviceError)
{
    if (dynamic_cast<const xflow::DeviceError*>(&error) != nullptr)
        return deviceError;
    switch (error.code)
    {
    case cv::Error::OpenCLApiCallError:
    case cv::Error::OpenCLInitError:
        return deviceError;
    case cv::Error::StsNoMem:
        return PyExc_MemoryError;
    case cv::Error::StsNotImplemented:
        return PyExc_NotImplementedError;
    case cv::Error::StsError:
    case cv::Error::StsInternal:
    case cv::Error::StsAssert:
        return PyExc_RuntimeError;
    default:
        return PyExc_ValueError;
    }
}

void translateError(const std::exception_ptr& thrown, void* deviceError)
{
    try
    {
        std::rethrow_exception(thrown);
    }
    catch (const cv::Exception& error)
    {
        // The message may hold a path, or a part of a damaged file.
        const nb::object message = nb::steal(PyUnicode_DecodeUTF8(
            error.err.data(), static_cast<Py_ssize_t>(error.err.size()), "backslashreplace"));
        if (message)
            PyErr_SetObject(pythonTypeOf(error, static_cast<PyObject*>(deviceError)), message.ptr());
    }
}

void bindErrors(nb::module_& module)
{
    PyObject* deviceError = PyErr_NewExceptionWithDoc(
        "xflow.DeviceError", "The OpenCL device is missing, has failed, or gives wrong answers.",
        PyExc_RuntimeError, nullptr);
    if (deviceError == nullptr)
        throw nb::python_error();
    module.attr("DeviceError") = nb::handle(deviceError);
    nb::register_exception_translator(translateError, deviceError);
}

//! Name, value, and whether it is a whole number and a switch.
std::vector<std::tuple<std::string, double, bool, bool>> listSettings(const Algorithm& self)
{
    std::vector<std::tuple<std::string, double, bool, bool>> settings;
    for (const xflow::SettingInfo& setting : xflow::listSettings(*self.base))
        settings.emplace_back(setting.name, setting.value, setting.isWhole, setting.isSwitch);
    return settings;
}

//! Algorithm::save, but whole or not at all.
void save(const Algorithm& self, const nb::bytes& path, const std::string& extension)
{
    cv::FileStorage storage(extension, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
    storage << self.base->getDefaultName() << "{";
    self.base->write(storage);
    storage << "}";
    const std::string text = storage.releaseAndGetString();
    xflow::PendingFile file(toString(path));
    file.write(text.data(), text.size());
    file.commit();
}

//! Takes what Algorithm::save or Algorithm::write stored.
void read(const Algorithm& self, const std::string& text)
{
    cv::FileStorage storage;
    try
    {
        storage.open(text, cv::FileStorage::READ | cv::FileStorage::MEMORY);
    }
    catch (const cv::Exception& error)
    {
        // Older parsers put their message in the place of the function's name.
        const std::string cause =
            error.code == cv::Error::StsParseError ? error.func + " " + error.err : error.err;
        CV_Error(cv::Error::StsParseError, "it is not in OpenCV's YAML, XML or JSON format: " + cause);
    }
    const cv::FileNode first = storage.getFirstTopLevelNode();
    self.base->read(first.isMap() ? first : storage.root());
}

void bindSettings(nb::module_& module)
{
    nb::class_<Algorithm>(module, "Algorithm")
        .def("settings", listSettings)
        .def(
            "set",
            [](const Algorithm& self, const std::map<std::string, double>& values) {
                xflow::setSettings(*self.base, values);
            },
            "values"_a)
        .def("check", [](const Algorithm& self) { xflow::checkSettings(*self.base); })
        .def("save", save, "path"_a, "extension"_a)
        .def("read", read, "text"_a)
        .def(
            "clear", [](const Algorithm& self) { self.base->clear(); }, WithoutGil());
}

} // namespace
} // namespace binding

NB_MODULE(_core, module)
{
    using namespace binding;
    // Objects that a daemon thread holds at exit are no fault.
    nb::set_leak_warnings(false);
    module.attr("VERSION") = XFLOW_VERSION;
    module.attr("OPENCV_VERSION") = CV_VERSION;
    module.attr("MAX_FRAME_SIDE") = static_cast<int>(xflow::MAX_FRAME_SIDE);
    module.attr("MAX_FRAME_PIXELS") = static_cast<int>(xflow::MAX_FRAME_PIXELS);
    module.attr("CV_8U") = CV_8U;
    module.attr("CV_16U") = CV_16U;
    module.attr("CV_16S") = CV_16S;
    module.attr("CV_32F") = CV_32F;
    ReleasedGil::watchProcess();
    bindErrors(module);
    bindSettings(module);
    bindDevices(module);
    bindDenseFlow(module);
    bindSceneFlow(module);
    bindFeatures(module);
    bindTracking(module);
    bindFiles(module);
    bindTools(module);
}
