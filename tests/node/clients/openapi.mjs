// Validates an OpenAPI document, and then values against schemas in it. It reads
// {document, values: [[JSON pointer, value], …]} on stdin, and prints whether each value is valid.
import { readFileSync } from "node:fs";
import { compileErrors, validate } from "@readme/openapi-parser";
import Ajv from "ajv/dist/2020.js";

const { document, values } = JSON.parse(readFileSync(0, "utf8"));
const verdict = await validate(JSON.parse(JSON.stringify(document)), { resolve: { external: false } });
if (!verdict.valid || verdict.warnings.length > 0) throw new Error(compileErrors(verdict));

// OpenAPI 3.1's own schema does not look inside a Schema Object.
const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(document, "api");
for (const [name, schema] of Object.entries(document.components.schemas)) {
  if (!ajv.validateSchema(schema)) throw new Error(`${name}: ${ajv.errorsText()}`);
  ajv.getSchema(`api#/components/schemas/${name}`);
}
console.log(JSON.stringify(values.map(([pointer, value]) => ajv.getSchema(`api#${pointer}`)(value))));
