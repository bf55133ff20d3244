/**
 * What Python puts in a page (`manifest.py`), and what a reader can change in it.
 *
 * The page holds its rows in the order of drawing, so that any first part of them is a fair sample. An
 * `index` is a place in that order. A `row` is the study's own number for it, counted from 0.
 */

/** @typedef {{id: string, type: string, deflated: boolean}} Packed An array, kept apart from the manifest. */

/**
 * @typedef {object} Manifest
 * @property {string} title
 * @property {string} subtitle
 * @property {string} verdict
 * @property {string[]} cautions
 * @property {number} rows How many the page holds.
 * @property {number} total How many the study has.
 * @property {number} stride The row at an index is `index * stride % total`.
 * @property {Packed} early The indices to draw before all others.
 * @property {Record<Mode, Theme>} themes
 * @property {Glyphs} glyphs
 * @property {Layout[]} layouts Best first.
 * @property {Coloring[]} colorings
 * @property {string[]} moreColors Those that a notebook's kernel sends when they are chosen.
 * @property {Key[]} keys
 * @property {PackedColumn[]} columns
 * @property {Pictures | null} pictures
 * @property {{count: number, indices: Packed} | null} neighbors
 * @property {Confusion | null} confusion
 * @property {{rows: Doubt[], found: number} | null} doubts
 * @property {{fewestSharing: number, leastEffect: number, falseFindings: number, stopWords: string[]}} describing
 * @property {View} view What the page opens on.
 */

/** @typedef {"light" | "dark"} Mode */
/** @typedef {Record<"paper" | "ink" | "muted" | "rule" | "grid" | "warning" | "faded", string>} Theme */

/**
 * @typedef {object} Glyphs
 * @property {number[][][]} shapes Outlines within ±1, y upwards. The first is the circle.
 * @property {number[][]} compass The outline of a class centre.
 * @property {number} circleRadius
 * @property {number} rimShade A rim is its glyph's colour times this.
 * @property {number} zoomPerLevel Finer regions are named each time the zoom grows by this factor.
 * @property {number} smallestShape Narrower glyphs are drawn as plain dots.
 * @property {number[]} sizes The least and greatest factor of a glyph that is sized by a column.
 */

/**
 * @typedef {object} Layout
 * @property {string} name
 * @property {boolean} best
 * @property {string[]} remarks
 * @property {Finding[]} findings
 * @property {{name: string, value: string, note: string, summary: string}[]} scores
 * @property {Frame} frame
 * @property {Positions} positions
 * @property {Sizing} sizing
 * @property {Anchor[]} centres
 * @property {Record<string, Place[]>} places Where a key's categories are named, by the id of its codes.
 * @property {Level[]} regions Coarsest first.
 * @property {number[][][]} bridges Segments across the gaps that are no gaps in the data.
 * @property {number[][][]} outlines A closed path round each island.
 * @property {Packed | null} links Pairs of indices.
 */

/**
 * A score in plain words. `skill` runs from 0, for chance, to 1.
 * @typedef {{aspect: string, text: string, skill: number, leads: boolean}} Finding
 */

/**
 * A box within ±1, in whose units all points are given.
 * @typedef {object} Frame
 * @property {boolean} flat
 * @property {number[]} half Half of each side.
 * @property {number[][]} outermost The points that the first view must hold.
 * @property {Camera} home
 * @property {"grid" | "tripod" | "none"} guides
 * @property {{title: string, centre: number, unit: number}[]} axes A value is `centre + place / unit`.
 */

/**
 * A point is `low + step * value` along each axis, but for the strays, which are given in full.
 * @typedef {{axes: Packed[], low: number[], step: number[], strays: Packed, strayPoints: Packed}} Positions
 */

/**
 * What the scene chose at each of some magnifications, which grow by a constant factor.
 * @typedef {object} Sizing
 * @property {number} least Pixels to the frame's unit at the first.
 * @property {number} growth
 * @property {Record<string, Packed>} tables Three widths, three rims, a picture's width and the crowding, for each.
 */

/**
 * In pixels. `widths` and `rims` have an entry for each outline: plain, shell and ring.
 * @typedef {{widths: number[], rims: number[], picture: number, crowding: number}} Sizes
 */

/** @typedef {{name: string, at: number[]}} Anchor */
/** @typedef {Anchor & {code: number, rows: number, radius: number}} Place Half its rows lie within `radius`. */
/** @typedef {Place & {kept: number, island: number, named: boolean}} Region */
/** @typedef {{regions: Region[], codes: Packed}} Level */

/**
 * One entry of the colour menu. It has one style, or one for each layout if they differ.
 * @typedef {{name: string, title: string, group: string, perLayout: boolean, styles: Style[]}} Coloring
 */

/**
 * @typedef {object} Style
 * @property {Partial<Record<Role, number>>} keys The place in the manifest's of what decides each part of a glyph.
 * @property {boolean} ringed
 * @property {boolean} shell
 * @property {number} shading
 * @property {Record<Mode, Limits>} limits
 */
/**
 * How far every row fades towards the paper, and how much more the furthest; and the most that shading darkens.
 * @typedef {{fog: number[], darkest: number}} Limits
 */
/** @typedef {"color" | "shape" | "class" | "mistake" | "size" | "emphasis"} Role */

/**
 * A code for each row, and the look of each code. Code 0 is for a row without a value.
 * @typedef {object} Key
 * @property {string} title
 * @property {boolean} isLabel
 * @property {Packed} codes
 * @property {Record<Mode, Packed>} colors Red, green and blue for each code.
 * @property {Packed} shapes
 * @property {Entry[]} entries The lines of its legend.
 * @property {Packed | null} scale For numbers: the value of each code from 1 on, spelt out.
 */

/**
 * `hide` and `only` take the `token`. `ink` is its colour, made legible as text.
 * @typedef {{code: number, name: string, token: string | null, count: number, ink?: Record<Mode, string>}} Entry
 */

/**
 * @typedef {object} PackedColumn
 * @property {string} name
 * @property {"name" | "label" | "predicted" | "hover"} role
 * @property {"numbers" | "times" | "categories" | "texts"} kind
 * @property {Packed | null} values Numbers, days since 1970, or codes into `texts` that count from 1.
 * @property {Packed | null} texts
 */

/** @typedef {{sheets: Packed[], tile: number[], columns: number, perSheet: number}} Pictures */
/** @typedef {{classes: string[], cells: number[][], errors: number, judged: number}} Confusion */
/** @typedef {{row: number, label: string, suggested: string, doubt: number}} Doubt */

/** @typedef {{azimuth: number, elevation: number, zoom: number, target: number[]}} Camera */

/**
 * Everything that a link restores.
 * @typedef {object} View
 * @property {string} layout
 * @property {string} color
 * @property {"colours" | "classes" | "regions" | "rows" | "none"} names
 * @property {boolean} pictures
 * @property {string[]} hide
 * @property {string[]} only
 * @property {boolean} errorsOnly
 * @property {Mode | "auto"} theme
 * @property {Camera | null} camera `null` is the layout's first viewpoint.
 * @property {number | null} row The row in focus.
 * @property {Selection | null} selection
 */

/**
 * How rows were selected, which is far shorter than a list of them. `bits` has one for each index, in base64.
 * @typedef {{kind: "cell", truth: string, guess: string}
 *   | {kind: "search", text: string}
 *   | {kind: "region", layout: string, level: number, region: number}
 *   | {kind: "rows", bits: string}
 *   | {kind: "lasso", loop: number[], angles: number[], view: Filter}} Selection
 */
/** @typedef {Pick<View, "layout" | "color" | "hide" | "only" | "errorsOnly">} Filter What decides the rows shown. */

export {};
