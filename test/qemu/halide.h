// What halide.c reads and writes.
#pragma once

// The images have a margin, for the stencils and for last vectors that begin before their row.
enum { MARGIN_X = 512, MARGIN_Y = 2, IMAGE_HEIGHT = 11, ROWS = IMAGE_HEIGHT + 2 * MARGIN_Y };
// `gray` reads three bytes for each that it writes.
enum { OUTPUT_STRIDE = 3584, INPUT_STRIDE = 3 * OUTPUT_STRIDE, IMAGE_WIDTHS = 6 };
enum { INPUT_SIZE = ROWS * INPUT_STRIDE, OUTPUT_SIZE = ROWS * OUTPUT_STRIDE };

// What the output holds before a pipeline runs.
enum { UNTOUCHED = 0x5A };

#define PIPELINES(X) X(blurtail) X(census) X(gray) X(paeth) X(sobel) X(thresh)
