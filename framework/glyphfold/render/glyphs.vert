// One row. A role's attribute exists only where the style uses it; `u_tables` holds the look of each code.
attribute vec4 a_position;  // in the frame, then the row's place in the order: 0 to 1, or -1 to lie on top
uniform mat4 u_view;
uniform sampler2D u_tables;
uniform vec2 u_table_size;
uniform vec4 u_table_starts;  // of color, shape, class and mistake
uniform vec3 u_paper;
uniform vec3 u_ink;
uniform vec3 u_faded;
uniform vec3 u_widths;        // for each outline: plain, shell and ring
uniform vec3 u_rims;
uniform vec2 u_fog;           // how pale every row is, and the furthest
uniform float u_moved;
uniform vec3 u_piece;         // which piece of a sprite too large for the driver, and the pieces to a side
uniform vec4 u_viewport;      // its size, then the framebuffer's
uniform sampler2D u_cover;    // a glyph deeper than this is wholly hidden already
uniform vec2 u_cover_size;
uniform vec4 u_atlas;

varying vec4 v_color;
#ifdef SHAPES
varying vec4 v_rim;    // colour and width
varying vec4 v_place;  // centre, radius, and the gap within a ring
varying float v_tile;  // which shape of the atlas
#endif
#ifdef LINKS
varying float v_shown;
#endif

vec2 cell(float index, float columns) {
    float row = floor((index + 0.5) / columns);
    return vec2(index - row * columns, row);
}

vec4 table_entry(float start, float code) {
    return texture2DLod(u_tables, (cell(start + code + 1.0, u_table_size.x) + 0.5) / u_table_size, 0.0);
}

void main() {
    vec3 position = a_position.xyz;
#ifdef HAS_FORMER
    position = mix(a_former, position, u_moved);
#endif
    vec4 seen = u_view * vec4(position, 1.0);
    vec4 entry = table_entry(u_table_starts.x, a_color);
    vec3 color = entry.rgb;
    float shown = entry.a, shape = entry.a, width = u_widths.x, layer = USUAL, gap = 0.0;
#ifdef HAS_SHAPE
    shape = table_entry(u_table_starts.y, a_shape).a;
    shown *= shape;
#endif
#ifdef HAS_CLASS
    shown *= table_entry(u_table_starts.z, a_class).a;
#endif
    vec4 rim = vec4(color * RIM_SHADE, u_rims.x);
#ifdef HAS_MISTAKE
    vec4 guess = table_entry(u_table_starts.w, a_mistake);
    shown *= guess.a;
#endif
#ifdef HAS_EMPHASIS
    vec2 emphasis = cell(a_emphasis, 3.0);  // the outline and the layer
    layer = emphasis.y;
    if (emphasis.x == SHELL) {
        width = u_widths.y;
        rim = vec4(u_ink, u_rims.y);
    }
#ifdef RINGS
    if (emphasis.x == RING) {
        width = u_widths.z;
        rim = vec4(guess.rgb, u_rims.z);
        gap = 0.25 * rim.a;
    }
#endif
#endif
#ifdef HAS_SIZE
    width *= a_size;
    rim.a *= min(a_size, 1.0);
#endif

#ifdef FLAT
    // The row that stays on top of n comes about 1/n of the way down the order, which tells the density.
    float depth = 0.5 + 0.5 * a_position.w, fog = u_fog.x;
    float relief = a_position.w < 0.0 ? 0.0 : 0.02 - log2(a_position.w + 1e-5) / 17.0;
#else
    float depth = 0.5 - 0.5 * seen.z / (1.0 + abs(seen.z));
    float fog = u_fog.x + u_fog.y * clamp(0.4 - 0.6 * seen.z, 0.0, 1.0);
    float relief = clamp(0.5 + 0.4 * seen.z, 0.02, 1.0);
#endif
    if (layer == FADED) {
        color = rim.rgb = u_faded;
        fog = 0.0;
    }
    if (layer == HIDDEN) shown = 0.0;
    if (layer != USUAL) relief = 0.0;
#ifdef LINKS
    fog = mix(fog, 1.0, 0.15);
    color = mix(color, u_ink, 0.15);
    relief = 0.0;
    layer = 3.6;
    v_shown = float(shown > 0.0);
    shown = 1.0;
#endif
    v_color = vec4(mix(color, u_paper, fog), relief);

    depth = (layer + 0.99 * depth) / 5.0;
    vec2 centre = 0.5 * (seen.xy * u_viewport.xy + u_viewport.zw);
#ifndef LINKS
    if (depth > texture2DLod(u_cover, centre / u_cover_size, 0.0).r) shown = 0.0;
#endif

#ifdef SHAPES
    float reach = 1.0;  // the share of its tile that the glyph spans: empty samples cost as much as the others
    v_tile = floor(shape * 255.0 - 0.5);
    if (gap == 0.0) {
        width /= CIRCLE_RADIUS;
        reach = SHAPE_REACHES[int(v_tile)] + 1.0 / u_atlas.z;  // the field is true to half a texel
    }
    v_rim = vec4(mix(rim.rgb, u_paper, fog), rim.a);
    v_place = vec4(centre, 0.5 * width, gap);
    width = ceil(width * reach / u_piece.z);
    seen.xy += u_piece.xy * width / u_viewport.xy;
    if (u_piece.z > 1.0) width += 1.0;
#endif
    gl_PointSize = width;
    // A hidden row goes to the viewport's corner, far from any pixel. Clipping it would slow its whole batch.
    gl_Position = vec4(shown > 0.0 ? seen.xy : vec2(-0.999), 2.0 * depth - 1.0, 1.0);
}
