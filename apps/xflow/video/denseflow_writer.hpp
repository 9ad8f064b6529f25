// SPDX-License-Identifier: Apache-2.0
#ifndef XFLOW_APP_VIDEO_DENSEFLOW_WRITER_HPP
#define XFLOW_APP_VIDEO_DENSEFLOW_WRITER_HPP

#include "video/hdf5_file.hpp"
#include "video/job.hpp"
#include "video/lock.hpp"

namespace app {

enum class SaveType
{
    JPG,
    PNG,
    H5
};

struct DenseflowLayout
{
    int step;
    int bound;
    SaveType type;
};

//! Writes a clip under denseflow's names.
class DenseflowWriter : public ClipWriter
{
public:
    //! Locks the output. `marker`, unless empty, is made when the clip is finished.
    DenseflowWriter(const Clip& clip, const DenseflowLayout& layout, std::filesystem::path marker);

    OrderedStep write(const PairResult& pair) override;
    std::vector<std::string> finish() override;

private:
    std::filesystem::path folder_, marker_;
    DenseflowLayout layout_;
    std::string stepTag_;
    std::optional<OutputLock> lock_;
    std::optional<Hdf5File> archive_;
};

} // namespace app

#endif
