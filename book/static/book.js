// Says so above a table, a listing or a formula that is wider than the page.
addEventListener("load", () => {
  const wide = ".scrolls, .pst-scrollable-table-container, .bd-article pre, div.math";
  for (const box of document.querySelectorAll(wide)) {
    const sign = document.createElement("p");
    Object.assign(sign, { className: "scroll-sign", textContent: "Scroll sideways for more →", hidden: true });
    box.before(sign);
    new ResizeObserver(() => (sign.hidden = box.scrollWidth <= box.clientWidth + 4)).observe(box);
  }
});
