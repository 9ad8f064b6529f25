// SPDX-License-Identifier: Apache-2.0
#include "precomp.hpp"

#include "opencv2/xflow/npy_stack.hpp"

#include "backend/transfer.hpp"
#include "io/file.hpp"
#include "io/formats.hpp"

#include <fstream>

namespace cv::xflow {
namespace {

class NpyStackImpl final : public NpyStack
{
public:
    explicit NpyStackImpl(PendingFile& pending)
        : file(pending), stream(io::pathOf(pending.temporaryPath()), std::ios::binary)
    {
        put(header());
    }

    void append(InputArray image) override
    {
        const int depth = image.depth();
        if (image.empty() || image.dims() > 2 || (depth != CV_32F && depth != CV_16F && depth != CV_8U))
            file.fail("a stack takes images of CV_32F, CV_16F or CV_8U that are not empty");
        if (count > 0 && (image.size() != size || image.type() != type))
            file.fail(format("image %lld is %dx%d %s, but the first is %dx%d %s",
                             static_cast<long long>(count), image.cols(), image.rows(),
                             typeToString(image.type()).c_str(), size.width, size.height,
                             typeToString(type).c_str()));
        const Mat pixels = fetchPixels(image);
        if (pixels.isContinuous() && io::nativeOrder() == io::ByteOrder::Little)
            put(pixels.data, pixels.total() * pixels.elemSize());
        else
        {
            io::Bytes bytes;
            io::appendMatrix(bytes, pixels.clone());
            put(bytes);
        }
        size = image.size();
        type = image.type();
        count++;
    }

    void commit() override
    {
        if (count == 0)
            file.fail("the stack is empty");
        stream.seekp(0);
        put(header());
        stream.close();
        check();
        file.commit();
    }

private:
    io::Bytes header() const
    {
        std::vector<int64> shape = {count, size.height, size.width};
        if (CV_MAT_CN(type) > 1)
            shape.push_back(CV_MAT_CN(type));
        return io::npyHeader(CV_MAT_DEPTH(type), shape);
    }

    void put(const io::Bytes& bytes) { put(bytes.data(), bytes.size()); }

    void put(const uchar* bytes, size_t length)
    {
        stream.write(reinterpret_cast<const char*>(bytes), static_cast<std::streamsize>(length));
        check();
    }

    void check() const
    {
        if (!stream)
            file.fail(io::lastError());
    }

    PendingFile& file;
    std::ofstream stream;
    Size size;
    int type = CV_32F;
    int64 count = 0;
};

} // namespace

NpyStack::~NpyStack() = default;

Ptr<NpyStack> NpyStack::create(PendingFile& file)
{
    return makePtr<NpyStackImpl>(std::ref(file));
}

} // namespace cv::xflow
