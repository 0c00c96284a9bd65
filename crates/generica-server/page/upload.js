// Reads a file that the user chose.

const LARGEST = 32 * 2 ** 20;

/**
 * @param {File} file
 * @returns {Promise<NamedBytes>}
 */
export async function readFile(file) {
  const { name } = file;
  if (file.size > LARGEST) throw new Error(`${name} is over 32 MB; the command line takes any size`);
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error(`${name} was changed or moved after you chose it, or is a folder; choose the file again`);
  });
  return { name, bytes: new Uint8Array(buffer) };
}
