const [list, search, order, controls] = ["films", "search", "order", "controls"].map(id => document.getElementById(id));
if (controls) {
  const plain = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const films = [...list.children].map(row => ({ row, name: plain(row.querySelector("strong").textContent), ...row.dataset }));
  const orders = {
    reviews: (a, b) => b.reviews - a.reviews,
    liked: (a, b) => b.low - a.low,
    disliked: (a, b) => a.high - b.high,
    name: (a, b) => a.name.localeCompare(b.name),
  };
  search.oninput = () => films.forEach(film => (film.row.hidden = !film.name.includes(plain(search.value.trim()))));
  order.onchange = () => list.append(...films.sort(orders[order.value]).map(film => film.row));
  controls.hidden = false;
}
