/** The shaders. Glyphs are opaque, so the picture is the same however many instalments drew it. */

/** One row. With SHAPES undefined it is a plain dot, which is much quicker to draw. */
export const GLYPH_VERTEX = `
layout(location = 0) in vec3 a_point;
layout(location = 1) in vec3 a_former;
layout(location = 2) in vec4 a_fill;     // colour; then the shape + 16 times the emphasis
layout(location = 3) in vec4 a_ring;     // colour; then the size
layout(location = 4) in float a_selected;
uniform mat3x4 u_view, u_former_view;    // from a point to clip space
uniform float u_moved, u_flat, u_rows, u_early, u_selecting, u_circle, u_rim_shade;
uniform vec3 u_widths, u_rims;           // by outline: plain, shell, ring
uniform vec2 u_sizes, u_fog;
uniform vec3 u_paper, u_ink, u_faded;
out vec4 v_color;                        // and the relief, which is 0 only where no glyph is
#ifdef SHAPES
out vec4 v_rim;                          // colour and width
out vec3 v_glyph;                        // shape, radius, and the gap within a ring
#endif

void main() {
  vec3 seen = mix(vec4(a_former, 1.0) * u_former_view, vec4(a_point, 1.0) * u_view, u_moved);
  int bits = int(a_fill.a * 255.0 + 0.5), emphasis = (bits >> 4) - 1, outline = max(emphasis, 0) % 3;
  float layer = float(emphasis / 3), factor = mix(u_sizes.x, u_sizes.y, a_ring.a);
  if (u_selecting > 0.5 && a_selected == 0.0) layer = 3.0;
  if (layer == 3.0) outline = 0;
  float width = u_widths[outline] * factor, fog = u_fog.x, depth, relief;
  if (u_flat > 0.5) {
    // The row that stays on top of n comes about 1/n of the way down the order, which tells the density.
    float place = float(gl_VertexID) / u_rows;
    depth = 0.5 + 0.5 * place - 0.5 * u_early;
    relief = (1.0 - u_early) * (0.02 - log2(place + 1e-5) / 17.0);
  } else {
    depth = 0.5 - 0.5 * seen.z / (1.0 + abs(seen.z));
    fog += u_fog.y * clamp(0.4 - 0.6 * seen.z, 0.0, 1.0);
    relief = clamp(0.5 + 0.4 * seen.z, 0.02, 1.0);
  }
  v_color = vec4(layer == 3.0 ? u_faded : mix(a_fill.rgb, u_paper, fog), max(layer == 2.0 ? relief : 0.0, 1.0 / 255.0));
#ifdef SHAPES
  vec3 rim = outline == 2 ? a_ring.rgb : outline == 1 ? u_ink : u_rim_shade * a_fill.rgb;
  v_rim = vec4(layer == 3.0 ? u_faded : mix(rim, u_paper, fog), u_rims[outline] * min(factor, 1.0));
  if (outline != 2) width /= u_circle;
  v_glyph = vec3(float(bits & 15), 0.5 * width, outline == 2 ? 0.25 * v_rim.a : 0.0);
#endif
  gl_PointSize = max(width, 1.0);
  gl_Position = vec4(emphasis < 0 ? vec2(-2.0) : seen.xy, 0.4 * (layer + 0.99 * depth) - 1.0, 1.0);
}`;

export const GLYPH_FRAGMENT = `
uniform sampler2D u_fields;              // 0.25 + the distance inside each shape, side by side
uniform float u_shapes;
uniform vec3 u_paper;
in vec4 v_color;
#ifdef SHAPES
in vec4 v_rim;
in vec3 v_glyph;
#endif
out vec4 color;

void main() {
  color = v_color;
#ifdef SHAPES
  float radius = v_glyph.y, gap = v_glyph.z;
  vec2 offset = (2.0 * gl_PointCoord - 1.0) * radius;
  float inner = gap > 0.0 ? 1.05 * (radius - v_rim.a - gap) : radius;
  vec2 within = clamp(0.5 + 0.5 * offset / inner, 0.01, 0.99);
  float inside = (textureLod(u_fields, vec2((v_glyph.x + within.x) / u_shapes, within.y), 0.0).r - 0.25) * inner;
  if (gap > 0.0) {
    if (inside < 0.0) color.rgb = u_paper;
    inside = radius - length(offset);
  }
  if (inside < 0.0) discard;
  if (inside < v_rim.a) color.rgb = v_rim.rgb;
#endif
#ifdef DIRECT
  color.a = 1.0;
#endif
}`;

/** One triangle that covers the picture. */
export const COVER_VERTEX = `
out vec2 v_at;

void main() {
  v_at = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  gl_Position = vec4(2.0 * v_at - 1.0, 0.0, 1.0);
}`;

/** The mean relief around a place, and how much of the surroundings glyphs cover. */
export const BLUR_FRAGMENT = `
uniform sampler2D u_picture;
uniform vec2 u_reach;
in vec2 v_at;
out vec4 color;

void main() {
  vec3 sum = vec3(0.0);
  for (int tap = 0; tap < 64; tap++) {   // along a sunflower's spiral
    float far = 2.2 * sqrt((float(tap) + 0.5) / 64.0), turn = 2.39996 * float(tap);
    float relief = textureLod(u_picture, v_at + far * vec2(cos(turn), sin(turn)) * u_reach, 0.0).a;
    sum += exp(-0.5 * far * far) * vec3(relief, step(0.006, relief), 1.0);
  }
  color = vec4(sum.x / max(sum.y, 0.02 * sum.z), sum.y / sum.z, 0.0, 1.0);
}`;

/** Averages a pixel's samples, and shades a crowd as `render/shading.py` does. */
export const FINISH_FRAGMENT = `
uniform sampler2D u_picture, u_blurred;
uniform float u_samples, u_strength, u_flat, u_dark, u_darkest;
uniform vec4 u_step;                     // over which a slope is measured: across, up, and against the shorter side
in vec2 v_at;
out vec4 color;

float level(vec2 offset) {
  return textureLod(u_blurred, v_at + offset * u_step.xy, 0.0).r;
}

void main() {
  ivec2 corner = ivec2(gl_FragCoord.xy) * int(u_samples);
  vec4 first = texelFetch(u_picture, corner, 0);
  color = vec4(first.rgb, sign(first.a));
  float relief = first.a;
  if (u_samples > 1.5) {
    for (int other = 1; other < 4; other++) {
      vec4 next = texelFetch(u_picture, corner + ivec2(other & 1, other >> 1), 0);
      color += vec4(next.rgb, sign(next.a));
      relief = max(relief, next.a);
    }
    color /= 4.0;
  }
  if (u_strength == 0.0 || relief < 0.006) return;
  vec2 around = textureLod(u_blurred, v_at, 0.0).rg;
  float shade = clamp(1.7 * (around.r - 0.13), 0.0, 0.5);
  if (u_flat < 0.5) {
    vec2 slope = vec2(level(vec2(1, 0)) - level(vec2(-1, 0)), level(vec2(0, -1)) - level(vec2(0, 1))) / (2.0 * u_step.z);
    float turned_away = dot(slope, vec2(-0.55, -0.85)) / sqrt(1.0 + dot(slope, slope));
    shade = 0.373 * (1.0 - exp(-11.6 * max(around.r - relief, 0.0)));
    shade += max(0.26 * around.g * around.g * (turned_away + 0.3), 0.0);
  }
  color.rgb = mix(color.rgb, vec3(u_flat * u_dark * color.a), u_darkest * tanh(min(u_strength * shade / max(u_darkest, 0.004), 9.0)));
}`;
