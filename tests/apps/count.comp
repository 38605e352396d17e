#version 450
// Each workgroup adds 1 to the counter. "spin" makes it as slow as wanted.
layout(local_size_x = 1, local_size_y = 2, local_size_x_id = 7) in;
layout(binding = 0) buffer Counter { uint count; };
layout(push_constant) uniform Constants { uint spin; };

void main() {
   uint x = gl_WorkGroupID.x + 1u;
   for (uint i = 0u; i < spin; i++) {
      x ^= x << 13;
      x ^= x >> 17;
      x ^= x << 5;
   }
   if (gl_LocalInvocationIndex == 0u && x != 0u)
      atomicAdd(count, 1u);
}
