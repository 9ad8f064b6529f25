// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_HDF5_FILE_HPP
#define XFLOW_APP_VIDEO_HDF5_FILE_HPP

#include "video/files.hpp"

namespace app {

//! An HDF5 file of float matrices. One thread must create it, use it and destroy it.
class Hdf5File
{
public:
    //! Throws UsageError in a build without the library.
    static void requireSupport();

    explicit Hdf5File(const std::filesystem::path& path);
    ~Hdf5File();
    Hdf5File(const Hdf5File&) = delete;
    Hdf5File& operator=(const Hdf5File&) = delete;

    //! `values` is continuous.
    void add(const std::string& name, const cv::Mat1f& values);
    void commit();

private:
    PendingFile file_;
    int64_t id_ = -1;
};

} // namespace app

#endif
