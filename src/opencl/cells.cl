// SPDX-License-Identifier: Apache-2.0
// The means of camera/cells.hpp. Options: CHANNEL, a type. Both images are counted in channels.

__kernel void meanCells(IMAGE(const CHANNEL, image), int channels, int first, int count, int side, int taps,
                        IMAGE(float, means))
{
    EACH_PIXEL_OF(means);
    float mean = 0;
    for (int j = 0; j < taps; j++)
    {
        const int row = y * side + (2 * j + 1) * side / (2 * taps);
        float sum = 0;
        for (int i = 0; i < taps; i++)
            sum +=
                AT(image, (x / count * side + (2 * i + 1) * side / (2 * taps)) * channels + first + x % count,
                   row);
        mean += sum / (taps * taps);
    }
    AT(means, x, y) = mean;
}
