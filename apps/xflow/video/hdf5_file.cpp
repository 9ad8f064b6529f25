// SPDX-License-Identifier: Apache-2.0
#include "video/hdf5_file.hpp"

#include "messages.hpp"

#ifdef XFLOW_HAVE_HDF5
#include <cerrno>
#include <hdf5.h>
#include <mutex>
#endif

namespace app {

#ifdef XFLOW_HAVE_HDF5

namespace {

//! The library is not thread-safe.
std::mutex libraryMutex;

//! With time stamps, no two runs would give the same bytes. HDF5 2 stamps the root group too.
hid_t untimed(hid_t kind)
{
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

//! HDF5 keeps a thread's last errors, and leaks them when the thread ends. `errno` stays, as the cause.
bool closeFile(hid_t id)
{
    const std::lock_guard lock(libraryMutex);
    const bool isClosed = H5Fclose(id) >= 0;
    const int cause = errno;
    H5Eclear2(H5E_DEFAULT);
    errno = cause;
    return isClosed;
}

} // namespace

void Hdf5File::requireSupport() {}

Hdf5File::Hdf5File(const std::filesystem::path& path) : file_(path)
{
    const Uninterrupted guard;
    const std::lock_guard lock(libraryMutex);
    // The library's exit handler crashes on a file that it failed to close, as on a full disk.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const hid_t properties = untimed(H5P_FILE_CREATE);
    id_ = H5Fcreate(file_.temporaryPath().c_str(), H5F_ACC_TRUNC, properties, H5P_DEFAULT);
    H5Pclose(properties);
    file_.check(id_ >= 0);
}

Hdf5File::~Hdf5File()
{
    if (id_ >= 0)
        closeFile(id_);
}

void Hdf5File::add(const std::string& name, const cv::Mat1f& values)
{
    const std::lock_guard lock(libraryMutex);
    const hsize_t shape[] = {static_cast<hsize_t>(values.rows), static_cast<hsize_t>(values.cols)};
    const hid_t space = H5Screate_simple(2, shape, nullptr), properties = untimed(H5P_DATASET_CREATE);
    const hid_t set =
        H5Dcreate2(id_, name.c_str(), H5T_IEEE_F32LE, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    const bool isWritten = H5Dwrite(set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data) >= 0;
    const bool isClosed = H5Dclose(set) >= 0;
    H5Pclose(properties);
    H5Sclose(space);
    file_.check(isWritten && isClosed);
}

void Hdf5File::commit()
{
    const bool isClosed = closeFile(id_);
    id_ = -1;
    file_.check(isClosed);
    file_.commit();
}

#else

void Hdf5File::requireSupport()
{
    throw UsageError("this build has no HDF5; use -st=png or -st=jpg, or build with the HDF5 library");
}

Hdf5File::Hdf5File(const std::filesystem::path& path) : file_(path)
{
    requireSupport();
}

Hdf5File::~Hdf5File() = default;

void Hdf5File::add(const std::string&, const cv::Mat1f&)
{
    requireSupport();
}

void Hdf5File::commit()
{
    file_.check(id_ >= 0);
}

#endif

} // namespace app
