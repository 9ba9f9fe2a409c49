/** Lets the libraries that write their own `<style>` past the content security policy. It opens nothing to scripts. */
export const STYLE_NONCE = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';
