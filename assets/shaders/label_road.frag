#version 330
// For segmentation: a road without its verges.
uniform vec3 label;
in vec4 place;
out vec4 colour;

void main() {
    if (abs(place.y) > place.z) discard;
    colour = vec4(label, 1.0);
}
