<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-pabm-run">
    <comment>PhysicsAgentABM run</comment>
    <sub-class-of type="application/zip"/>
    <icon name="pabm-studio"/>
    <glob pattern="*.pabm"/>
  </mime-type>
</mime-info>
