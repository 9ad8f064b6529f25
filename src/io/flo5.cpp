// SPDX-License-Identifier: Apache-2.0
// The Spring data set's .flo5: an HDF5 file with one data set, `flow`, of H x W x 2.
#include "precomp.hpp"

#include "io/formats.hpp"

#ifdef XFLOW_HAVE_HDF5

#include <algorithm>
#include <hdf5.h>
#include <mutex>

namespace cv::xflow::io {
namespace {

constexpr const char* DATA_SET = "flow";
//! HDF5 wants a name for a file in memory, and no real file may have it.
constexpr const char* NO_PATH = "/dev/null/memory.flo5";

//! A turn at HDF5, which is not thread-safe. Meanwhile it prints no errors.
class Turn
{
public:
    Turn()
    {
        H5Eget_auto2(H5E_DEFAULT, &printer, &printerData);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    ~Turn()
    {
        H5Eclear2(H5E_DEFAULT);
        H5Eset_auto2(H5E_DEFAULT, printer, printerData);
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

private:
    static inline std::mutex mutex;
    std::lock_guard<std::mutex> lock{mutex};
    H5E_auto2_t printer = nullptr;
    void* printerData = nullptr;
};

//! Owns any of HDF5's objects. A call on one that failed to open fails in its turn.
struct Handle
{
    const hid_t id;

    explicit Handle(hid_t opened) : id(opened) {}
    ~Handle() { H5Idec_ref(id); }
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
};

void require(bool condition, const char* cause)
{
    if (!condition)
        CV_Error(Error::StsParseError, cause);
}

hid_t accessToMemory()
{
    constexpr size_t growth = 1 << 16;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(access, growth, false);
    return access;
}

} // namespace

Mat decodeFlo5(ByteView bytes, Reading& /*reading*/)
{
    const Turn turn;
    const Handle access(accessToMemory());
    H5Pset_file_image(access.id, const_cast<char*>(bytes.data()), bytes.size());
    const Handle file(H5Fopen(NO_PATH, H5F_ACC_RDONLY, access.id));
    require(file.id >= 0, "not an HDF5 file, or a truncated one");

    // A link or a data set may name other files, which must stay unread.
    constexpr const char* elsewhere = "its data set 'flow' is stored elsewhere";
    H5L_info_t link;
    require(H5Lget_info(file.id, DATA_SET, &link, H5P_DEFAULT) >= 0, "it has no data set named 'flow'");
    require(link.type == H5L_TYPE_HARD, elsewhere);
    const Handle set(H5Dopen2(file.id, DATA_SET, H5P_DEFAULT));
    require(set.id >= 0, "its 'flow' is no data set, or a damaged one");
    const Handle storage(H5Dget_create_plist(set.id));
    require(H5Pget_external_count(storage.id) == 0 && H5Pget_layout(storage.id) != H5D_VIRTUAL, elsewhere);

    const Handle type(H5Dget_type(set.id)), space(H5Dget_space(set.id));
    hsize_t shape[H5S_MAX_RANK] = {};
    require(H5Tget_class(type.id) == H5T_FLOAT, "its data set 'flow' is not of floats");
    require(H5Sget_simple_extent_dims(space.id, shape, nullptr) == 3 && shape[2] == 2,
            "the shape of its data set 'flow' is not (H, W, 2)");
    Mat2f flow(checkedSize(static_cast<int64>(shape[1]), static_cast<int64>(shape[0]), bytes.size(), 1));
    require(H5Dread(set.id, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, flow.data) >= 0,
            "its data is damaged, or compressed in a way that needs a plug-in");
    return flow;
}

Bytes encodeFlo5(const Mat& flow)
{
    const Turn turn;
    const Handle access(accessToMemory()), creation(H5Pcreate(H5P_FILE_CREATE)),
        storage(H5Pcreate(H5P_DATASET_CREATE));
    // With time stamps, no two runs would give the same bytes.
    H5Pset_obj_track_times(creation.id, false);
    H5Pset_obj_track_times(storage.id, false);
    const hsize_t shape[] = {static_cast<hsize_t>(flow.rows), static_cast<hsize_t>(flow.cols), 2};
    const hsize_t chunk[] = {std::min<hsize_t>(shape[0], 256), std::min<hsize_t>(shape[1], 256), 2};
    H5Pset_chunk(storage.id, 3, chunk);
    H5Pset_shuffle(storage.id);
    H5Pset_deflate(storage.id, 1);

    const Handle file(H5Fcreate(NO_PATH, H5F_ACC_TRUNC, creation.id, access.id));
    const Handle space(H5Screate_simple(3, shape, nullptr));
    const Handle set(
        H5Dcreate2(file.id, DATA_SET, H5T_IEEE_F32LE, space.id, H5P_DEFAULT, storage.id, H5P_DEFAULT));
    const bool isWritten =
        H5Dwrite(set.id, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, flow.data) >= 0 &&
        H5Fflush(file.id, H5F_SCOPE_GLOBAL) >= 0;
    Bytes bytes(std::max<int64>(H5Fget_file_image(file.id, nullptr, 0), 0));
    if (!isWritten || H5Fget_file_image(file.id, bytes.data(), bytes.size()) <= 0)
        CV_Error(Error::StsError, "the HDF5 library failed");
    return bytes;
}

} // namespace cv::xflow::io

#endif
