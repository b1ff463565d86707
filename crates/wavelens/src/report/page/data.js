// What the command put into the page.

/** The JSON that the command compressed. */
export async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export const page = JSON.parse(document.getElementById("data").textContent);
page.metrics &&= await unpack(page.metrics);
page.application &&= await unpack(page.application);
