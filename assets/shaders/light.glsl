// Sunlight, skylight and haze, for vertex shaders. Colours are lit in display space:
// the palette is chosen by eye, and software renderers save a power per pixel.
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform mat4 p3d_ViewMatrixInverse;
uniform mat4 world_to_sun;
uniform vec3 sun;

const vec3 SUNLIGHT = vec3(0.68, 0.54, 0.28);
const vec3 SKYLIGHT = vec3(0.54, 0.56, 0.74);
const vec3 BOUNCED = vec3(0.72, 0.58, 0.56);

vec3 eye() { return p3d_ViewMatrixInverse[3].xyz; }

// Wrapped, so that ground under a low sun is still bright.
vec3 sunlight(vec3 normal) {
    float facing = max(dot(normal, sun), 0.0);
    return SUNLIGHT * facing * (2.0 - facing);
}

// A little brighter from one side, so that shapes in shade keep their form.
vec3 skylight(vec3 normal) {
    return mix(BOUNCED, SKYLIGHT, 0.5 + 0.5 * normal.z) * (1.0 + dot(normal.xy, vec2(0.03, -0.15)));
}

vec3 horizon(vec3 direction) {
    float sunward = 0.5 + 0.5 * dot(direction, sun);
    return mix(vec3(0.80, 0.80, 0.86), vec3(1.0, 0.88, 0.72), sunward);
}

// Colour of the air in front of a point, and how much of the point it hides.
vec4 haze(vec3 point) {
    vec3 ray = point - eye();
    float range = length(ray);
    float density = 1.0 / (1500.0 + 5.0 * max(point.z + eye().z, 0.0));
    return vec4(horizon(ray / range), 1.0 - exp(-range * density));
}

// Where to look in the shadow maps: just off the surface, and farther off where texels are coarse.
vec3 seen_from_sun(vec3 point, vec3 normal) {
    float offset = clamp(0.012 * distance(point, eye()), 0.04, 0.35);
    return (world_to_sun * vec4(point + normal * offset, 1.0)).xyz;
}
