#version 330
// The dome and the distant ranges, at infinity. A range carries its own colour; the dome carries none.
#pragma include "light.glsl"
uniform vec3 low_sky;
uniform vec3 high_sky;
in vec4 p3d_Vertex;
in vec4 albedo;
out vec3 ray;
out vec3 air;
out float open_sky;

void main() {
    // Hidden pixels still cost time, so the dome reaches only as far down as the edge of the ground.
    float dip = 0.02 + abs(eye().z) / max(9000.0 - max(abs(eye().x), abs(eye().y)), 0.01);
    ray = normalize(vec3(p3d_Vertex.xy, p3d_Vertex.z < -0.01 ? -dip : p3d_Vertex.z));
    float height = max(ray.z, 0.0), glow = pow(max(dot(ray, sun), 0.0), 8.0);
    air = mix(mix(low_sky, high_sky, smoothstep(0.1, 0.8, height)), horizon(ray), exp(-5.5 * height));
    air = mix(mix(air, 1.08 * sunward, 0.6 * glow), albedo.rgb * from_above, albedo.a);
    open_sky = albedo.r == 0.0 ? smoothstep(0.03, 0.22, height) : 0.0;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(ray, 0.0);
    gl_Position.z = 0.999999 * gl_Position.w;
}
