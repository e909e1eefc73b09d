// Places one vertex of one body. Each body has four texels in `instances`, written by bodies.py:
// position, rotation (w, x, y, z), colour, and pose. Motions are those of mesh.Motion.
uniform samplerBuffer instances;
in vec4 p3d_Vertex;
in vec4 joint;  // pivot, motion

vec4 instance(int texel) { return texelFetch(instances, 4 * gl_InstanceID + texel); }

vec2 turned(vec2 v, float angle) { return cos(angle) * v + sin(angle) * vec2(-v.y, v.x); }

// Yaw about z and pitch about y for this vertex's part.
vec2 joint_angles() {
    vec4 pose = instance(3);
    vec4 rotor = vec4(equal(vec4(joint.w), vec4(1.0, 2.0, 3.0, 4.0)));
    vec4 other = vec4(equal(vec4(joint.w), vec4(5.0, 6.0, 7.0, 8.0)));
    return vec2(dot(rotor, pose) + other.y * pose.x, dot(other, vec4(pose.y, pose.y, pose.x, -pose.x)));
}

vec3 articulated(vec3 v, vec2 angles) {
    v.zx = turned(v.zx, angles.y);
    v.xy = turned(v.xy, angles.x);
    return v;
}

vec3 to_world(vec3 v) {
    vec4 q = instance(1);
    return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v);
}

vec3 placed(vec2 angles) {
    return instance(0).xyz + to_world(joint.xyz + articulated(p3d_Vertex.xyz - joint.xyz, angles));
}
