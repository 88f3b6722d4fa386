// The lesser of each two bytes, in HVX intrinsics. With the plugin the compare and the vmux are one
// vmin.
typedef int Vector __attribute__((vector_size(128), aligned(128)));

void least(Vector *out, const Vector *a, const Vector *b, int count) {
    for (int i = 0; i < count; i++)
        out[i] =
            __builtin_HEXAGON_V6_vmux_128B(__builtin_HEXAGON_V6_vgtb_128B(a[i], b[i]), b[i], a[i]);
}
