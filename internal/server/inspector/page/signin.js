const signInForm = document.forms[0];
const tokenField = /** @type {HTMLInputElement} */ (signInForm.elements.namedItem("token"));

function submitStoredToken() {
  storeTokenFromURL();
  signInForm.action = location.pathname + location.hash;
  tokenField.value = sessionStorage.getItem(tokenKey) ?? "";
  if (tokenField.value) signInForm.requestSubmit();
}

// A reload must not send the form again.
history.replaceState(null, "", location.href);
if (!document.getElementById("wrong")?.hidden) sessionStorage.removeItem(tokenKey);
signInForm.addEventListener("submit", () => sessionStorage.setItem(tokenKey, tokenField.value.trim()));
addEventListener("hashchange", submitStoredToken);
submitStoredToken();
