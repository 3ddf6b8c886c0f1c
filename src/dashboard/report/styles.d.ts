declare module "*.css" {
  /** With `{ type: "text" }`, the bundler gives a stylesheet's text. */
  const text: string;
  export default text;
}
