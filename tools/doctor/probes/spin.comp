#version 450
// Xorshift never reaches 0, but no compiler knows that.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Result { uint result; };
layout(push_constant) uniform Constants { uint spin; };

void main() {
   uint x = gl_GlobalInvocationID.x + 1u;
   for (uint i = 0u; i < spin; i++) {
      x ^= x << 13;
      x ^= x >> 17;
      x ^= x << 5;
   }
   if (x == 0u)
      result = 1u;
}
