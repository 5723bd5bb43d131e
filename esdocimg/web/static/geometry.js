// Where a picture lies on a page, and the page in the picture. A hit's `corners` are the picture's, on the page.

const SAMPLES = 20;
const STEPS = Array.from({ length: SAMPLES }, (_, at) => (at + 0.5) / SAMPLES);
const GRID = STEPS.flatMap((x) => STEPS.map((y) => [x, y]));
const UNIT_SQUARE = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/** The homography from fractions of the picture to fractions of the page (Heckbert's square-to-quadrilateral map). */
function toPage([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const area = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sumX * (y3 - y2) - sumY * (x3 - x2)) / area;
  const h = (sumY * (x1 - x2) - sumX * (y1 - y2)) / area;
  return new DOMMatrix([
    ...[x1 - x0 + g * x1, y1 - y0 + g * y1, 0, g],
    ...[x3 - x0 + h * x3, y3 - y0 + h * y3, 0, h],
    ...[0, 0, 1, 0],
    ...[x0, y0, 0, 1],
  ]);
}

function mapped(matrix, points) {
  return points.map(([x, y]) => matrix.transformPoint({ x, y })).map(({ x, y, w }) => [x / w, y / w]);
}

/** For each point of a grid over a unit square, whether the matrix takes it into the other unit square. */
const landing = (matrix) => mapped(matrix, GRID).map((point) => point.every((at) => at >= 0 && at <= 1));

const count = (flags) => flags.filter(Boolean).length;

/** The share of the page that the picture takes in. */
export const coverage = (corners) => count(landing(toPage(corners).inverse())) / GRID.length;

/** The page's corners, in fractions of the picture. */
export const pageInPicture = (corners) => mapped(toPage(corners).inverse(), UNIT_SQUARE);

/** Whether two pages lie on the same part of a picture: most of the smaller is on the other. */
export function samePlace(...corners) {
  const [first, second] = corners.map((each) => landing(toPage(each)));
  return 2 * count(first.map((on, at) => on && second[at])) >= Math.min(count(first), count(second));
}
