// Plotly.react changes only what differs from the figure that is on the screen.
const PATIENCE_MS = 60_000;
const redraws = new WeakMap();
const resizes = new ResizeObserver(entries => entries.forEach(({ target }) => redraws.get(target)()));

async function plotlyLoaded() {
  for (const start = performance.now(); !window.Plotly; ) {
    if (performance.now() - start > PATIENCE_MS) throw new Error("Plotly did not load. Reload the page.");
    await new Promise(resolve => setTimeout(resolve, 10));
  }
}

export default async function ({ data, parentElement }) {
  const { figure, around, alt } = JSON.parse(new TextDecoder().decode(data));
  const box = parentElement.querySelector(".cl-chart");
  let width;
  redraws.set(box, () => {
    if (!box.clientWidth || width === box.clientWidth) return;
    width = box.clientWidth;
    const theme = name => getComputedStyle(box).getPropertyValue(`--st-${name}`);
    const font = { family: theme("font"), color: theme("gray-text-color"), size: 12 };
    const hoverlabel = { bgcolor: theme("background-color"), bordercolor: theme("border-color"), font };
    Plotly.react(box, figure.data, { ...figure.layout, width, font, hoverlabel }, figure.config);
  });
  parentElement.querySelector(".cl-around").innerHTML = around;
  box.style.height = `${figure.layout.height}px`;
  box.ariaLabel = alt;
  await plotlyLoaded();
  redraws.get(box)(); // The newest figure, if several came while Plotly was loading.
  resizes.observe(box);
  return () => {
    resizes.unobserve(box);
    Plotly.purge(box);
  };
}
