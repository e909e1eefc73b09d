// Sunlight, skylight and haze. daylight.py sets the uniforms. Colours are lit in display space:
// the palette is chosen by eye, and software renderers save a power per pixel.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ViewMatrixInverse;
uniform mat4 world_to_sun;
uniform vec3 sun;  // or, by night, the moon
uniform vec3 beam;
uniform vec3 from_above;
uniform vec3 from_below;
uniform vec3 sunward;
uniform vec3 leeward;
uniform float night;
uniform sampler2D hill_shade;
uniform float per_metre;

vec3 eye() { return p3d_ViewMatrixInverse[3].xyz; }

// Wrapped, so that ground under a low sun is still bright.
vec3 sunlight(vec3 normal) {
    float facing = max(dot(normal, sun), 0.0);
    return beam * facing * (2.0 - facing);
}

// The share of the sun that clears the hills.
float sunshine(vec3 point) {
    vec2 heights = textureLod(hill_shade, point.xy * per_metre + 0.5, 0.0).rg;
    return smoothstep(heights.x, heights.y + 0.01, point.z);
}

// A little brighter from one side, so that shapes in shade keep their form.
vec3 skylight(vec3 normal) {
    return mix(from_below, from_above, 0.5 + 0.5 * normal.z) * (1.0 + dot(normal.xy, vec2(0.05, -0.15)));
}

vec3 horizon(vec3 direction) {
    float towards = 0.5 + 0.5 * dot(direction, sun);
    return mix(leeward, sunward, towards * towards);
}

// Colour of the air in front of a point, and how much of the point it hides.
vec4 haze(vec3 point) {
    vec3 ray = point - eye();
    float range = length(ray);
    float density = 1.0 / (1250.0 + 5.0 * max(point.z + eye().z, 0.0));
    return vec4(horizon(ray / range), 1.0 - exp(-range * density));
}

// Where to look in the shadow maps: just off the surface, and farther off where texels are coarse.
vec3 seen_from_sun(vec3 point, vec3 normal) {
    float offset = clamp(0.012 * distance(point, eye()), 0.04, 0.35);
#ifdef SOFT
    offset = 0.05 + 1.3 * offset;
#endif
    return (world_to_sun * vec4(point + normal * offset, 1.0)).xyz;
}
