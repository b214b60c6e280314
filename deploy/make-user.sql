-- The login that `shelter tools` uses. `shelter migrate` gives its role the few rights that it needs.
\set password `cat /run/secrets/app_password`
\set role `echo "${APP_NAME}_tools"`
CREATE ROLE :"role" NOLOGIN;
CREATE ROLE app LOGIN PASSWORD :'password' IN ROLE :"role";
