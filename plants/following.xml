<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="following"
  instantiationToken="{b83d17e2-4c60-4f9a-8d25-70a9e1c4f6b3}"
  description="One car follows another in a lane" generationTool="cloche" license="Apache-2.0">
  <CoSimulation modelIdentifier="following" canHandleVariableCommunicationStepSize="true"/>
  <UnitDefinitions>
    <Unit name="s"><BaseUnit s="1"/></Unit>
    <Unit name="m"><BaseUnit m="1"/></Unit>
    <Unit name="m/s"><BaseUnit m="1" s="-1"/></Unit>
    <Unit name="m/s2"><BaseUnit m="1" s="-2"/></Unit>
  </UnitDefinitions>
  <LogCategories>
    <Category name="logStatusError"/>
  </LogCategories>
  <DefaultExperiment startTime="0" stopTime="30" stepSize="0.1"/>
  <ModelVariables>
    <Float64 name="time" valueReference="0" causality="independent"
      unit="s" description="Time"/>
    <Float64 name="accel" valueReference="1" causality="input"
      unit="m/s2" start="0" description="The follower's command"/>
    <Float64 name="lead_accel" valueReference="2" causality="input"
      unit="m/s2" start="0" description="The lead car's acceleration"/>
    <Float64 name="gap" valueReference="3" causality="output"
      unit="m" description="From bumper to bumper; negative in a collision"/>
    <Float64 name="speed" valueReference="4" causality="output"
      unit="m/s" description="The follower's speed"/>
    <Float64 name="lead_speed" valueReference="5" causality="output"
      unit="m/s" description="The lead car's speed"/>
    <Float64 name="closing" valueReference="6" causality="output"
      unit="m/s" description="How fast the gap shrinks"/>
    <Float64 name="acceleration" valueReference="7" causality="output"
      unit="m/s2" description="The follower's true acceleration"/>
    <Float64 name="drive" valueReference="8" causality="local"
      unit="m/s2" description="What the engine and brakes give, even at rest"/>
    <Float64 name="gap0" valueReference="9" causality="parameter" variability="fixed"
      unit="m" start="40" description="The gap at the start"/>
    <Float64 name="speed0" valueReference="10" causality="parameter" variability="fixed"
      unit="m/s" start="25" min="0" description="The follower's speed at the start"/>
    <Float64 name="lead_speed0" valueReference="11" causality="parameter" variability="fixed"
      unit="m/s" start="25" min="0" description="The lead car's speed at the start"/>
    <Float64 name="lag" valueReference="12" causality="parameter" variability="fixed"
      unit="s" start="0.3" min="0" description="The time constant of the engine and brakes"/>
    <Float64 name="max_brake" valueReference="13" causality="parameter" variability="fixed"
      unit="m/s2" start="8" min="0" description="The follower's hardest braking"/>
    <Float64 name="max_accel" valueReference="14" causality="parameter" variability="fixed"
      unit="m/s2" start="3" min="0" description="The follower's greatest acceleration"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="3" dependencies=""/>
    <Output valueReference="4" dependencies=""/>
    <Output valueReference="5" dependencies=""/>
    <Output valueReference="6" dependencies=""/>
    <Output valueReference="7" dependencies=""/>
    <InitialUnknown valueReference="3"/>
    <InitialUnknown valueReference="4"/>
    <InitialUnknown valueReference="5"/>
    <InitialUnknown valueReference="6"/>
    <InitialUnknown valueReference="7"/>
  </ModelStructure>
</fmiModelDescription>
