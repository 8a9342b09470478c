// Plotly.react changes only what differs from the figure that is on the screen.
let loading;
const redraws = new WeakMap();
const resizes = new ResizeObserver(entries => entries.forEach(({ target }) => redraws.get(target)()));

async function load(source) {
  const response = await fetch(source);
  if (!response.ok) throw new Error("Plotly could not be loaded. Reload the page.");
  const type = { type: "text/javascript;charset=utf-8" };
  // With this hint Chromium compiles it in the background, which halves the time for which the page stands still.
  const code = new Blob(["//# allFunctionsCalledOnLoad\n", await response.blob()], type);
  const script = Object.assign(document.createElement("script"), { src: URL.createObjectURL(code) });
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
  URL.revokeObjectURL(script.src);
}

/** Loading Plotly takes as long as all the rest of the page, so until then plain boxes show the same bars. */
function sketch(box, { data: [bars], layout: { margin, xaxis, yaxis } }) {
  const area = document.createElement("div"), reach = xaxis.range[1], [bottom, top] = yaxis.range;
  area.className = "cl-sketch";
  area.style.inset = `${margin.t}px ${margin.r}px ${margin.b}px ${margin.l}px`;
  bars.x.forEach((length, at) => Object.assign(area.appendChild(document.createElement("i")).style, {
    left: `${100 * bars.base[at] / reach}%`,
    width: `${100 * length / reach}%`,
    top: `${100 * (bars.y[at] - bars.width[at] / 2 - top) / (bottom - top)}%`,
    height: `${100 * bars.width[at] / (bottom - top)}%`,
    background: bars.marker.color[at],
  }));
  box.replaceChildren(area);
}

export default async function ({ data, parentElement }) {
  const { figure, around, alt, plotly } = JSON.parse(new TextDecoder().decode(data));
  const box = parentElement.querySelector(".cl-chart");
  let width;
  redraws.set(box, () => {
    if (!box.clientWidth || width === box.clientWidth) return;
    width = box.clientWidth;
    const theme = name => getComputedStyle(box).getPropertyValue(`--st-${name}`);
    const font = { family: theme("font"), color: theme("gray-text-color"), size: 12 };
    const hoverlabel = { bgcolor: theme("background-color"), bordercolor: theme("border-color"), font };
    box.querySelector(".cl-sketch")?.remove();
    Plotly.react(box, figure.data, { ...figure.layout, width, font, hoverlabel }, figure.config);
  });
  parentElement.querySelector(".cl-around").innerHTML = around;
  box.style.height = `${figure.layout.height}px`;
  box.ariaLabel = alt;
  if (!window.Plotly) {
    if (figure.data[0].type === "bar") sketch(box, figure);
    await (loading ??= load(plotly));
  }
  redraws.get(box)(); // The newest figure, if several came while Plotly was loading.
  resizes.observe(box);
  return () => {
    // Streamlit also calls this for a figure that a newer one overtook while Plotly was loading.
    if (box.isConnected) return;
    resizes.unobserve(box);
    Plotly.purge(box);
  };
}
