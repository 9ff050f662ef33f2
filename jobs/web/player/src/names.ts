// What a title's name says.

/** What people type for the letters and signs that Unicode does not take apart. */
const PLAIN = new Map(
  Object.entries({ ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ", "’": "'" }),
);

/** The form in which a name and a search are compared: without case or accents. */
export function fold(text: string): string {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN.get(letter) ?? letter);
}

/** The manifest gives no types, so only a name's ending can show that it is some other file. */
export function looksPlayable(name: string): boolean {
  const ending = /\.([a-z][a-z\d]{1,6}|[A-Z][A-Z\d]{2,3})$/.exec(name)?.[1];
  return ending === undefined || ["webm", "weba", "mkv", "mka"].includes(ending.toLowerCase());
}
