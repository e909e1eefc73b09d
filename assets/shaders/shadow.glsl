// One look-up in an atlas of two maps: a sharp one that follows the camera, and one of all buildings.
// A window is (centre, 1 / half size) in the sun's frame. shadows.py lays the atlas out.
uniform sampler2DShadow shadow_atlas;
uniform vec4 near_window;
uniform vec4 far_window;

float sunlit(vec3 point) {
    vec2 near = (point.xy - near_window.xy) * near_window.zw;
    vec2 far = clamp((point.xy - far_window.xy) * far_window.zw, -0.998, 0.998);
    bool close = max(abs(near.x), abs(near.y)) < 0.99;
    vec2 uv = close ? near * vec2(0.125, 0.25) + vec2(0.875, 0.25)
                    : far * vec2(0.375, 0.5) + vec2(0.375, 0.5);
    return texture(shadow_atlas, vec3(uv, point.z));
}
