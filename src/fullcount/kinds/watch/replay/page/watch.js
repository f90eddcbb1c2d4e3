"use strict";
(() => {
  const blocks = [...document.querySelectorAll(".said")];
  if (!blocks.length) return;
  const [search, show, count] = ["search", "show", "count"].map((id) => document.getElementById(id));
  // Every window has a ruling on every rule, so the rules that are named there tell no block apart.
  const texts = blocks.map((block) => {
    const own = block.cloneNode(true);
    for (const part of own.querySelectorAll("h3, .ruled")) part.remove();
    return own.textContent.toLowerCase();
  });

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    blocks.forEach((block, index) => {
      block.hidden = !texts[index].includes(wanted) || (show.value !== "" && block.dataset.state !== show.value);
    });
    count.textContent = `${blocks.filter((block) => !block.hidden).length} of ${blocks.length} blocks`;
  }

  function follow() {
    const block = blocks.find((one) => `#${one.id}` === location.hash);
    if (!block) return;
    search.value = show.value = "";
    filter();
    block.open = true;
    block.scrollIntoView();
    block.querySelector("summary").focus({ preventScroll: true });
  }

  search.closest(".controls").hidden = false;
  search.addEventListener("input", filter);
  show.addEventListener("change", filter);
  document.getElementById("failures")?.addEventListener("click", () => {
    [search.value, show.value] = ["", "wrong"];
    filter();
  });
  addEventListener("hashchange", follow);
  // A second click on the same mark changes no address.
  for (const link of document.querySelectorAll(".strip a")) {
    link.addEventListener("click", () => link.getAttribute("href") === location.hash && follow());
  }
  filter();
  follow();
})();
