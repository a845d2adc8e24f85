// Keeps the last uploaded file and its list of functions in the browser, so that they outlast a reload.

function store(mode, use) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("gfxlens");
    opening.onupgradeneeded = () => opening.result.createObjectStore("uploads");
    opening.onerror = reject;
    opening.onsuccess = () => {
      const request = use(opening.result.transaction("uploads", mode).objectStore("uploads"));
      Object.assign(request, { onsuccess: () => resolve(request.result), onerror: reject });
    };
  }).catch(() => undefined); // where storage is blocked, the list lasts as long as the page
}

export const keepUpload = (upload) => store("readwrite", (uploads) => uploads.put(upload, "last"));

export async function keptUpload(id) {
  const upload = await store("readonly", (uploads) => uploads.get("last"));
  return upload?.id === id ? upload : null;
}
