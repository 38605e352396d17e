#version 450
// No chip has waves of fewer than 32 threads. The atomic keeps the shader from being empty.
layout(local_size_x = 32) in;
shared uint sum;

void main() {
   atomicAdd(sum, gl_WorkGroupID.x * gl_LocalInvocationIndex);
}
