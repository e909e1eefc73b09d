#version 330
#pragma include "light.glsl"
#pragma include "lit.glsl"
#pragma include "instance.glsl"
in vec3 facing;
in vec4 albedo;  // colour, then how much the body's own colour tints it

void main() {
    vec2 angles = joint_angles();
    vec3 point = placed(angles), normal = to_world(articulated(facing, angles));
    vec4 paint = instance(2);
    light(point, normal, mix(albedo.rgb * mix(vec3(1.0), paint.rgb, albedo.a), paint.rgb, 0.8 * paint.a));
    direct += 0.5 * beam * pow(max(dot(normal, normalize(sun + normalize(eye() - point))), 0.0), 24.0);
    // Small bodies would shade themselves in blotches, so look past their own thickness.
    from_sun = seen_from_sun(point + 0.25 * sun, normal);
    ambient += night * max(albedo.rgb - 1.0, 0.0) + 0.2 * night * albedo.a * paint.rgb;  // Lamps, and paint that shows.
#ifndef TEXTURED
    ambient += direct;
#endif
}
