// Streams dropped or chosen files to the server, one request per file, and shows the progress.
(() => {
  const BYTES_PER_MB = 2 ** 20;
  const getDropZone = () => document.querySelector(".drop");
  const fileInput = Object.assign(document.createElement("input"), { type: "file", multiple: true, hidden: true });
  document.body.append(fileInput);

  /** Upload `file`, passing the number of bytes sent to `onProgress`. Resolve to the name that the server gave it. */
  function uploadFile(file, onProgress) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open("PUT", `${getDropZone().dataset.url}?name=${encodeURIComponent(file.name)}`);
      request.upload.onprogress = (event) => onProgress(event.loaded);
      request.onload = () => {
        if (request.status === 200) resolve(request.responseText);
        else reject(new Error(request.responseText));
      };
      request.onerror = () => reject(new Error(`${file.name} did not arrive. Nothing was changed: drop it again.`));
      request.send(file);
    });
  }

  /** Throw if any of `files` exceeds the drop zone's size limit. */
  function checkFileSizes(files) {
    const limitBytes = Number(getDropZone().dataset.limit);
    const oversizedFile = files.find((file) => file.size > limitBytes);
    if (!oversizedFile) return;
    const limitMb = limitBytes / BYTES_PER_MB;
    throw new Error(`${oversizedFile.name} is past the limit of ${limitMb} MB. Compress it, or export fewer columns.`);
  }

  /** Upload `files` in order, then write their names to the drop zone's store, or show the first error. */
  async function uploadFiles(files) {
    const progressBar = document.getElementById("upload-progress");
    const message = document.getElementById("upload-message");
    const totalBytes = files.reduce((sum, file) => sum + file.size, 1); // from 1, to avoid division by zero
    const names = [];
    let completedBytes = 0;
    const showProgress = (sentBytes) => {
      progressBar.value = (completedBytes + sentBytes) / totalBytes;
    };
    message.textContent = "";
    progressBar.hidden = false;
    try {
      checkFileSizes(files);
      for (const file of files) {
        names.push(await uploadFile(file, showProgress));
        completedBytes += file.size;
      }
      // The timestamp makes a second upload of the same files a change of the store.
      dash_clientside.set_props(getDropZone().dataset.store, { data: { names, timestamp: Date.now() } });
    } catch (error) {
      message.textContent = error.message;
    }
    progressBar.hidden = true;
  }

  fileInput.addEventListener("change", async () => {
    if (!fileInput.files.length) return;
    await uploadFiles([...fileInput.files]);
    fileInput.value = "";
  });
  document.addEventListener("click", ({ target }) => {
    if (target.closest(".drop")) fileInput.click();
  });
  for (const eventType of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(eventType, (event) => {
      if (!getDropZone() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      getDropZone().classList.toggle("over", eventType === "dragover");
      if (eventType === "drop") uploadFiles([...event.dataTransfer.files]);
    });
  }
})();
