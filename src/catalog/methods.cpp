// SPDX-License-Identifier: Apache-2.0
// The dense flow methods by name.
#include "precomp.hpp"

#include "opencv2/xflow.hpp"

#include "catalog/version1.hpp"

#include <algorithm>

namespace cv::xflow {
namespace {

struct Entry
{
    DenseFlowMethod names; //!< The presets are in the order of the class's enum.
    Ptr<DenseFlow> (*create)(int preset);
    Ptr<DenseFlow> (*createOfVersion1)(int preset);
};

template <typename Class>
Ptr<DenseFlow> create(int preset)
{
    return Class::create(preset);
}

//! For presets that have changed by new settings only. Reading a record that lacks those turns them off.
template <typename Class>
Ptr<DenseFlow> createOfVersion1(int preset)
{
    Ptr<DenseFlow> method = Class::create(preset);
    const FileStorage record("%YAML:1.0\n---\nname: " + method->getDefaultName() + "\n",
                             FileStorage::READ | FileStorage::MEMORY);
    method->read(record.root());
    return method;
}

//! The defaults of OpenCV's class, or the arguments that its tutorial gives the function.
Ptr<DenseFlow> createFarneback(int preset)
{
    return preset == 0 ? FarnebackFlow::create() : FarnebackFlow::create(3, 0.5, false, 15, 3, 5, 1.2);
}

std::vector<Entry> entries()
{
    return {{{"dis", {"ultrafast", "fast", "medium", "best", "precise"}, "fast"},
             create<DISFlow>,
             createDISOfVersion1},
            {{"tvl1", {"default", "classic", "denseflow"}, "default"},
             create<TVL1Flow>,
             createOfVersion1<TVL1Flow>},
            {{"hs", {"default", "classic"}, "default"},
             create<HornSchunckFlow>,
             createOfVersion1<HornSchunckFlow>},
            {{"farneback", {"default", "fast"}, "default"}, createFarneback, createFarneback}};
}

int indexOf(const String& name, const std::vector<String>& choices, const char* kind)
{
    const auto found = std::find(choices.begin(), choices.end(), name);
    if (found != choices.end())
        return static_cast<int>(found - choices.begin());
    String list = choices.front();
    for (size_t i = 1; i < choices.size(); i++)
        list += (i + 1 < choices.size() ? ", " : " or ") + choices[i];
    CV_Error(Error::StsBadArg, String("unknown ") + kind + " '" + name + "'; use " + list);
}

} // namespace

std::vector<DenseFlowMethod> listDenseFlowMethods()
{
    std::vector<DenseFlowMethod> methods;
    for (const Entry& entry : entries())
        methods.push_back(entry.names);
    return methods;
}

Ptr<DenseFlow> createDenseFlow(const String& method, const String& preset)
{
    std::vector<String> names;
    for (const Entry& entry : entries())
        names.push_back(entry.names.name);
    const Entry entry = entries()[indexOf(method, names, "method")];
    for (size_t i = 0; i < entry.names.presets.size(); i++)
    {
        if (preset == entry.names.presets[i] + "-1.0")
            return entry.createOfVersion1(static_cast<int>(i));
    }
    return entry.create(
        indexOf(preset.empty() ? entry.names.defaultPreset : preset, entry.names.presets, "preset"));
}

} // namespace cv::xflow
