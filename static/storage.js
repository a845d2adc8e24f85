// What the browser keeps so that it outlasts a reload: the last uploaded file with its functions, and the last text.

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

export function keepDraft(draft) {
  try {
    sessionStorage.setItem("gfxlens-draft", JSON.stringify(draft));
  } catch {} // storage is blocked or full, and the history has all but the last moment's typing
}

/** The draft, if this page is the one that it was kept from. */
export function takeDraft() {
  try {
    const draft = JSON.parse(sessionStorage.getItem("gfxlens-draft"));
    sessionStorage.removeItem("gfxlens-draft");
    const [{ type }] = performance.getEntriesByType("navigation");
    return type === "reload" || (type === "back_forward" && draft?.href === location.href) ? draft : null;
  } catch {
    return null;
  }
}
