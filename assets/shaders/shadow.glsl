// Looks in an atlas of two maps: a sharp one that follows the camera, and one of all buildings.
// A window is (centre, 1 / half size) in the sun's frame. shadows.py lays the atlas out.
uniform sampler2DShadow shadow_atlas;
uniform vec4 near_window;
uniform vec4 far_window;

#ifdef TEXTURED
const vec2 NEAR_HALF = vec2(0.125, 0.25);
#else
const vec2 NEAR_HALF = vec2(0.0625, 0.125);
#endif

float sunlit(vec3 point) {
    vec2 near = (point.xy - near_window.xy) * near_window.zw;
    vec2 far = clamp((point.xy - far_window.xy) * far_window.zw, -0.995, 0.995);
    bool close = max(abs(near.x), abs(near.y)) < 0.985;
    vec2 uv = close ? near * NEAR_HALF + (NEAR_HALF + vec2(0.75, 0.0))
                    : far * vec2(0.375, 0.5) + vec2(0.375, 0.5);
#ifdef SOFT
    // A spiral of look-ups. Each follows the surface's own slope in depth, or the surface would shade itself.
    vec3 plane = cross(dFdx(point), dFdy(point));
    vec2 slope = clamp(-plane.xy / (plane.z + 1e-20), -0.003, 0.003);
    vec2 texel = close ? 1.0 / (512.0 * near_window.zw) : 1.0 / (vec2(1536.0, 1024.0) * far_window.zw);
    float radius = close ? 2.2 : 1.2, lit = 0.0;
    for (int tap = 0; tap < 8; tap++) {
        vec2 step = radius * sqrt((tap + 0.5) / 8.0) * vec2(cos(2.4 * tap), sin(2.4 * tap));
        lit += texture(shadow_atlas, vec3(uv + step / vec2(4096.0, 2048.0), point.z + dot(slope, step * texel)));
    }
    return lit / 8.0;
#else
    return texture(shadow_atlas, vec3(uv, point.z));
#endif
}
