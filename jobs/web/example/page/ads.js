// Made-up ads. Every browser has them all and picks its own, so no server learns which it showed.

export const ADS = [
  { id: "tea", brand: "Slow Leaf", line: "Tea that is worth the wait.", hue: 150 },
  { id: "bikes", brand: "Tailwheel", line: "A bicycle for every hill.", hue: 25 },
  { id: "books", brand: "Dog-Ear Books", line: "Second-hand, first-rate.", hue: 300 },
  { id: "boots", brand: "Puddle & Co", line: "Boots that like the rain.", hue: 240 },
];
