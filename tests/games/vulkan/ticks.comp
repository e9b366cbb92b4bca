#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_ARB_gpu_shader_int64 : require
// other_hardware.c's ticks_at(), for results that are copied to a buffer.
layout(local_size_x = 1) in;
layout(buffer_reference, std430, buffer_reference_align = 8) buffer Results { int64_t values[]; };
layout(push_constant) uniform Clock { Results results; int64_t zero_ns, mask; double ticks_per_ns; };
void main() {
    uint i = gl_WorkGroupID.x;
    results.values[i] = int64_t(double(results.values[i] - zero_ns) * ticks_per_ns) & mask;
}
