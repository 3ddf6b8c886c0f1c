/** For a test that plays several turns or a long random run. `npm run test:slow` runs these, and `npm test` the others. */
export const SLOW = { tags: ["slow"] };
