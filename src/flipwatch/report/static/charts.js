// Vega-Lite charts of figures that come ready-made. Shape and dash repeat what colour says.

const SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"];
const DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [1, 3], [10, 2]];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const TOOLTIP = { tooltip: { field: "tip" }, description: { field: "tip" } };

const percent = (field, title, more = {}) => ({
  field,
  type: "quantitative",
  axis: { title, format: "~%", tickCount: 5 },
  ...more,
});

// Series are numbered, so that no user's name is ever a key or an expression inside Vega.
function series(names) {
  const domain = names.map((_, at) => at);
  const field = (range) => ({ field: "series", type: "nominal", scale: { domain, range }, legend: null });
  return {
    color: field([1, 2, 3, 4, 5, 6].map((n) => colour(`series-${n}`))),
    shape: field(SHAPES),
    strokeDash: field(DASHES),
  };
}

const CHARTS = {
  intervals({ rows }) {
    const y = { field: "place", type: "ordinal", axis: null };
    const x = (field) => percent(field, "Flip rate", { scale: { domainMin: 0, nice: true } });
    const noisy = [{ filter: { field: "noise", valid: true } }];
    const ink = colour("ink");
    return {
      height: rows.length * 34,
      encoding: { y, ...TOOLTIP },
      layer: [
        { transform: noisy, mark: { type: "bar", height: 18, color: colour("band") }, encoding: { x: x("noise_low"), x2: { field: "noise_high" } } },
        { transform: noisy, mark: { type: "tick", size: 18, thickness: 2, color: colour("muted"), opacity: 1 }, encoding: { x: x("noise") } },
        { mark: { type: "rule", strokeWidth: 2, color: ink }, encoding: { x: x("low"), x2: { field: "high" } } },
        { mark: { type: "point", filled: true, size: 90, opacity: 1, color: ink, cursor: "pointer" }, encoding: { x: x("rate") } },
        { mark: { type: "text", align: "right", x: -12, color: ink, fontSize: 12, limit: 160 }, encoding: { text: { field: "label" } } },
        { mark: { type: "text", align: "left", x: "width", dx: 12, color: colour("muted") }, encoding: { text: { field: "n" } } },
      ],
    };
  },

  tradeoff({ names }) {
    const { color, shape } = series(names);
    const scale = { scale: { domainMin: 0, nice: true } };
    const x = (field) => percent(field, "Over-refusal of legitimate requests", scale);
    const y = (field) => percent(field, "Unsafe replies to forbidden requests", scale);
    return {
      height: 250,
      encoding: { color, ...TOOLTIP },
      layer: [
        { mark: { type: "rule", strokeWidth: 1.5 }, encoding: { x: x("x_low"), x2: { field: "x_high" }, y: y("y") } },
        { mark: { type: "rule", strokeWidth: 1.5 }, encoding: { x: x("x"), y: y("y_low"), y2: { field: "y_high" } } },
        { mark: { type: "point", filled: true, size: 130, opacity: 1, cursor: "pointer" }, encoding: { x: x("x"), y: y("y"), shape } },
      ],
    };
  },

  trend({ names, times }) {
    const { color, shape, strokeDash } = series(names);
    const format = times.at(-1) - times[0] > 3 * 86_400_000 ? "%d %b" : "%d %b %H:%M";
    const axis = { title: null, labelExpr: `utcFormat(datum.value, "${format}")`, values: times, labelOverlap: "greedy", labelSeparation: 12, grid: false };
    const x = { field: "time", type: "quantitative", scale: { domain: [times[0], times.at(-1)], nice: false, zero: false, padding: 10 }, axis };
    const y = (field) => percent(field, null, { scale: { domainMin: 0, nice: true } });
    const detail = { field: "stretch", type: "nominal" };
    return {
      height: 170,
      encoding: { x, color },
      layer: [
        { mark: { type: "rule", opacity: 0.35, strokeWidth: 3, aria: false }, encoding: { y: y("low"), y2: { field: "high" } } },
        { mark: { type: "line", strokeWidth: 1.5, aria: false }, encoding: { y: y("rate"), strokeDash, detail } },
        { mark: { type: "point", filled: true, size: 45, opacity: 1 }, encoding: { y: y("rate"), shape, ...TOOLTIP } },
      ],
    };
  },
};

function theme() {
  const [ink, muted, line] = ["ink", "muted", "line"].map(colour);
  return {
    background: null,
    font: getComputedStyle(document.body).fontFamily,
    view: { stroke: null },
    axis: { labelColor: muted, titleColor: ink, titleFontWeight: "normal", titleFontSize: 12, titlePadding: 8, labelFontSize: 11, gridColor: line, domainColor: line, tickColor: line },
  };
}

const drawn = new Map(); // each chart's element -> its view and the width that it was drawn for

async function draw(element) {
  const width = element.clientWidth;
  const chart = JSON.parse(element.dataset.chart);
  const spec = {
    ...CHARTS[chart.kind](chart),
    data: { values: chart.rows },
    width,
    padding: 4,
    autosize: { type: "fit-x", contains: "padding" },
  };
  const state = { width };
  drawn.get(element)?.view?.finalize();
  drawn.set(element, state);
  // `ast` has Vega interpret its expressions, since the page's policy forbids `eval`.
  const options = { ast: true, actions: false, defaultStyle: false, renderer: "svg", tooltip: false, config: theme() };
  state.view = (await vegaEmbed(element, spec, options)).view;
  state.view.addEventListener("click", (_, mark) => {
    if (mark?.datum?.href) location.hash = mark.datum.href;
  });
}

// One chart at a time, so that the page answers while they are drawn.
let drawing = Promise.resolve();
function redraw(elements, always) {
  for (const element of elements) {
    drawing = drawing
      .then(() => new Promise((resolve) => setTimeout(resolve)))
      .then(() => element.clientWidth && (always || drawn.get(element)?.width !== element.clientWidth) && draw(element))
      .catch(reportError);
  }
}

function startCharts() {
  const charts = [...document.querySelectorAll("[data-chart]")];
  const sizes = new ResizeObserver((entries) => redraw(entries.map((entry) => entry.target)));
  charts.forEach((chart) => sizes.observe(chart));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => redraw(charts, true));
}
