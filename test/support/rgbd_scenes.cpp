// SPDX-License-Identifier: Apache-2.0
#include "support/rgbd_scenes.hpp"

#include "opencv2/core/utils/filesystem.hpp"

#include <fstream>

namespace opencv_test {
namespace {

constexpr int TEXTURE_SIDE = 256;

//! A surface in one frame.
struct Placed
{
    Affine3d fromCamera; //!< To coordinates in which it is the plane z = 0.
    double halfSide, texelsPerMetre;
    Mat1f texture;
};

struct Hit
{
    int surface = -1;
    double depth = 0;
    Vec3d local;
};

//! `ray` has a z of 1, so the distance along it is the depth.
Hit cast(const std::vector<Placed>& surfaces, const Vec3d& ray)
{
    Hit nearest;
    for (size_t i = 0; i < surfaces.size(); i++)
    {
        const Vec3d eye = surfaces[i].fromCamera.translation(),
                    direction = surfaces[i].fromCamera.rotation() * ray;
        const double depth = -eye[2] / direction[2];
        const Vec3d local = eye + depth * direction;
        if (depth > 0 && std::max(std::abs(local[0]), std::abs(local[1])) <= surfaces[i].halfSide &&
            (nearest.surface < 0 || depth < nearest.depth))
            nearest = {static_cast<int>(i), depth, local};
    }
    return nearest;
}

//! cv::remap would round the position to 1/32 of a texel, and the truth would not be exact.
double shade(const Placed& surface, const Vec3d& local)
{
    const double x = local[0] * surface.texelsPerMetre + TEXTURE_SIDE / 2.0;
    const double y = local[1] * surface.texelsPerMetre + TEXTURE_SIDE / 2.0;
    const auto fold = [](int i) { return borderInterpolate(i, TEXTURE_SIDE, BORDER_REFLECT); };
    double value = 0;
    for (int row = cvFloor(y); row <= cvFloor(y) + 1; row++)
        for (int column = cvFloor(x); column <= cvFloor(x) + 1; column++)
            value += (1 - std::abs(x - column)) * (1 - std::abs(y - row)) *
                     surface.texture(fold(row), fold(column));
    return value;
}

void render(Size size, const Matx33d& camera, const std::vector<Placed>& surfaces, Mat& image, Mat& depth)
{
    image = Mat::zeros(size, CV_8UC1);
    depth = Mat::zeros(size, CV_32FC1);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
            if (const Hit hit = cast(surfaces, backProject(camera, x, y, 1)); hit.surface >= 0)
            {
                image.at<uchar>(y, x) = saturate_cast<uchar>(shade(surfaces[hit.surface], hit.local));
                depth.at<float>(y, x) = static_cast<float>(hit.depth);
            }
}

Mat readAs(const std::string& path, int type)
{
    Mat image = imread(path, IMREAD_UNCHANGED);
    if (image.empty() || image.type() != type)
        CV_Error(Error::StsError, "cannot read " + path + " as " + typeToString(type));
    return image;
}

Matx33d readCamera(const std::string& path)
{
    Matx33d camera = Matx33d::eye();
    std::ifstream file(path);
    char comma = 0;
    if (!(file >> camera(0, 0) >> comma >> camera(1, 1) >> comma >> camera(0, 2) >> comma >> camera(1, 2)))
        CV_Error(Error::StsError, "cannot read fx,fy,cx,cy from " + path);
    return camera;
}

} // namespace

Surface wall(const Affine3d& motion)
{
    return {{0, 0, 1.5}, 100, motion};
}

Affine3d translation(const Vec3d& metres)
{
    return {Matx33d::eye(), metres};
}

Matx33d cameraFor(Size size)
{
    const double focal = 0.85 * std::max(size.width, size.height);
    return {focal, 0, 0.5 * (size.width - 1), 0, focal, 0.5 * (size.height - 1), 0, 0, 1};
}

RgbdCase renderScene(Size size, const Matx33d& camera, const std::vector<Surface>& surfaces, uint64 seed)
{
    std::vector<Placed> before, after;
    for (const Surface& surface : surfaces)
    {
        const Affine3d pose(Vec3d(0.1, -0.15, 0), surface.centre);
        constexpr double pixelsPerTexel = 1.5; // Finer detail would alias.
        const double density = std::min(camera(0, 0), camera(1, 1)) / surface.centre[2] / pixelsPerTexel;
        const Mat1f texture = makeTexture({TEXTURE_SIDE, TEXTURE_SIDE}, seed++);
        before.push_back({pose.inv(), surface.halfSide, density, texture});
        after.push_back({(surface.motion * pose).inv(), surface.halfSide, density, texture});
    }
    RgbdCase scene;
    scene.name = "rendered";
    scene.camera = camera;
    render(size, camera, before, scene.image0, scene.depth0);
    render(size, camera, after, scene.image1, scene.depth1);

    scene.motion = Mat(size, CV_32FC3, Scalar::all(NAN));
    scene.flow = Mat(size, CV_32FC2, Scalar::all(NAN));
    const Rect2d view(0, 0, size.width - 1, size.height - 1);
    for (int y = 0; y < size.height; y++)
        for (int x = 0; x < size.width; x++)
        {
            const Hit hit = cast(before, backProject(camera, x, y, 1));
            if (hit.surface < 0)
                continue;
            const Vec3d from = backProject(camera, x, y, hit.depth), to = surfaces[hit.surface].motion * from;
            const Vec3d ray = to / to[2], pixel = camera * ray;
            if (!view.contains(Point2d(pixel[0], pixel[1])) || cast(after, ray).surface != hit.surface)
                continue;
            scene.motion.at<Vec3f>(y, x) = to - from;
            scene.flow.at<Vec2f>(y, x) = Vec2d(pixel[0] - x, pixel[1] - y);
        }
    return scene;
}

RgbdCase makeRgbdCase(Size size, uint64 seed)
{
    const Surface board = {{0.05, 0, 1.1}, 0.2, translation({-0.01, 0.015, -0.02})};
    return renderScene(size, cameraFor(size), {wall(translation({0.03, -0.01, 0.015})), board}, seed);
}

RgbdCase readRgbdCase(const std::string& name)
{
    const std::string folder = folderFrom("XFLOW_DATA") + "/rgbd/" + name + "/";
    RgbdCase scene;
    scene.name = name;
    scene.camera = readCamera(folder + "intrinsics.txt");
    scene.image0 = readGrey(folder + "frame0.png");
    scene.image1 = readGrey(folder + "frame1.png");
    scene.depth0 = readAs(folder + "depth0.png", CV_16UC1);
    scene.depth1 = readAs(folder + "depth1.png", CV_16UC1);
    if (cv::utils::fs::exists(folder + "motion.png"))
    {
        scene.flow = xflow::readFlow(folder + "flow.png");
        Mat codes;
        cvtColor(readAs(folder + "motion.png", CV_16UC3), codes, COLOR_BGR2RGB);
        codes.convertTo(scene.motion, CV_32F, 1e-4, -32768e-4);
        scene.motion.setTo(Scalar::all(NAN), ~knownIn(scene.flow));
    }
    return scene;
}

std::vector<RgbdCase> readRgbdCases()
{
    const std::string root = folderFrom("XFLOW_DATA") + "/rgbd", truthName = "motion.png";
    std::vector<String> truths;
    if (cv::utils::fs::isDirectory(root))
        cv::utils::fs::glob_relative(root, truthName, truths, true);
    if (truths.empty())
        throw SkipTestException("no motion.png under " + root);
    std::vector<RgbdCase> cases;
    cases.reserve(truths.size());
    for (const std::string& truth : truths)
        cases.push_back(readRgbdCase(truth.substr(0, truth.size() - truthName.size() - 1)));
    return cases;
}

Mat1f inMetres(const Mat& depth)
{
    Mat1f metres;
    depth.convertTo(metres, CV_32F, depth.depth() == CV_16U ? 1 / DATA_DEPTH_SCALE : 1);
    return metres;
}

Vec3d backProject(const Matx33d& camera, double x, double y, double depth)
{
    return depth * Vec3d((x - camera(0, 2)) / camera(0, 0), (y - camera(1, 2)) / camera(1, 1), 1);
}

Mat1b knownIn(const Mat& field)
{
    Mat1b known(field.size());
    for (int y = 0; y < field.rows; y++)
        for (int x = 0; x < field.cols; x++)
            known(y, x) = std::isnan(*field.ptr<float>(y, x)) ? 0 : 255;
    return known;
}

} // namespace opencv_test
