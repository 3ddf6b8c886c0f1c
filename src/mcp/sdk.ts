// The build makes this file a bundle of its own, so the SDK and the whole of zod cost other commands nothing.
export { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
export { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
